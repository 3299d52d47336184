apiVersion: apps/v1
kind: Deployment
metadata:
  name: slipway-capacity
  namespace: slipway-system
spec:
  # Two cannot overbook, so a rolling update is safe. But one is enough.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: slipway-capacity
  template:
    metadata:
      labels:
        app.kubernetes.io/name: slipway-capacity
    spec:
      serviceAccountName: slipway-capacity
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          # No image is published. Build one from the Dockerfile beside this file, and name it here.
          image: registry.example/slipway:0.1.0
          args:
            - controller
            - --workers=1
            - --metrics-port=9090
            - --metrics-address=0.0.0.0
          ports:
            - name: metrics
              containerPort: 9090
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
