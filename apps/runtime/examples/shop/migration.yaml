apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations:
    # It starts once the database is ready, and the web tier waits until it has completed.
    slipway.dev/group: "1"
    # A Job's template is immutable, so a new migration replaces the old Job.
    slipway.dev/replace: "true"
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: postgres:17
          command:
            - psql
            - --command=CREATE TABLE IF NOT EXISTS orders (id serial PRIMARY KEY, total numeric)
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: db }
