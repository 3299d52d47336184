# Each Job is created suspended, and released when its Reservation's window opens.
# They are in the last group, since a later one would wait for them to complete.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
  namespace: ml
  labels: { run: training }
  annotations: { slipway.dev/group: "1" }
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/ml/training:1
          resources:
            limits: { nvidia.com/gpu: "6" }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: fine-tuning
  namespace: ml
  labels: { run: fine-tuning }
  annotations: { slipway.dev/group: "1" }
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/ml/fine-tuning:1
          resources:
            limits: { nvidia.com/gpu: "4" }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: nightly-eval
  namespace: ml
  labels: { run: nightly-eval }
  annotations: { slipway.dev/group: "1" }
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/ml/nightly-eval:1
          resources:
            limits: { nvidia.com/gpu: "2" }
