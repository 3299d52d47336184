# Nothing here names a date. All of it fits on any day: the two long runs cannot share the pool,
# and either leaves room for the nightly evaluation.
# Every weeknight at ten, Berlin time: all five nights, or none.
apiVersion: slipway.dev/v1alpha1
kind: Reservation
metadata:
  name: nightly-eval
  namespace: speech
spec:
  pool: gpus
  resources: { nvidia.com/gpu: "16", cpu: "64", memory: 256Gi }
  duration: 6h
  repeat: { cron: "0 22 * * 1-5", timeZone: Europe/Berlin, count: 5 }
  jobSelector:
    matchLabels: { run: nightly-eval }
---
# As soon as possible, which in an empty pool is now.
apiVersion: slipway.dev/v1alpha1
kind: Reservation
metadata:
  name: training
  namespace: ml
spec:
  pool: gpus
  resources: { nvidia.com/gpu: "48", cpu: "384", memory: 1536Gi }
  duration: 60h
  jobSelector:
    matchLabels: { run: training }
  warnBefore: 30m
---
# Also as soon as possible, which is when the training ends. Its group makes it ask second.
apiVersion: slipway.dev/v1alpha1
kind: Reservation
metadata:
  name: fine-tuning
  namespace: vision
  annotations: { slipway.dev/group: "1" }
spec:
  pool: gpus
  resources: { nvidia.com/gpu: "32", cpu: "128", memory: 512Gi }
  duration: 36h
  jobSelector:
    matchLabels: { run: fine-tuning }
  releaseWhenDone: true
