# A Job that a Reservation selects is created suspended, and released when its window opens.
# They are in the last group, since a later one would wait for them to complete.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
  namespace: ml
  labels: { run: training }
  annotations: { slipway.dev/group: "1" }
spec:
  parallelism: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/ml/training:1
          resources:
            limits: { nvidia.com/gpu: "8" }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: fine-tuning
  namespace: vision
  labels: { run: fine-tuning }
  annotations: { slipway.dev/group: "1" }
spec:
  parallelism: 4
  template:
    metadata:
      # Only simulated Nodes read this: there, it is done well before its window is.
      annotations: { slipway.dev/simulate-after: 30h }
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/vision/fine-tuning:1
          resources:
            limits: { nvidia.com/gpu: "8" }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: nightly-eval
  namespace: speech
  labels: { run: nightly-eval }
  annotations: { slipway.dev/group: "1" }
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/speech/nightly-eval:1
          resources:
            limits: { nvidia.com/gpu: "8" }
---
# This one has no booking. It runs in room that nobody has booked, and gives way each night.
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: vision
  labels: { run: sweep }
  annotations: { slipway.dev/group: "1" }
spec:
  parallelism: 12
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/vision/sweep:1
          resources:
            limits: { nvidia.com/gpu: "1" }
