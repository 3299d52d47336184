apiVersion: slipway.dev/v1alpha1
kind: CapacityPool
metadata:
  name: gpus
spec:
  capacity:
    cpu: "64"
    memory: 256Gi
    nvidia.com/gpu: "8"
