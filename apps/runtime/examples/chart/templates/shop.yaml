apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
      annotations:
        slipway.dev/simulate: "{{ .Values.simulate }}"
    spec:
      containers:
        - name: web
          image: "{{ .Values.image }}"
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { app: web }
  ports:
    - port: 80
---
apiVersion: batch/v1
kind: Job
metadata:
  name: flush-cache
  annotations:
    helm.sh/hook: post-rollback
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: flush
          image: busybox:1.37
          command: [echo, flushed]
