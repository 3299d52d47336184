apiVersion: slipway.dev/v1alpha1
kind: CapacityPool
metadata:
  name: gpus
spec:
  capacity:
    cpu: "512"
    memory: 2Ti
    nvidia.com/gpu: "64"
  policy:
    maxDuration: 3d
    horizon: 90d
    shares:
      - namespaces: [ml]
        peak: { nvidia.com/gpu: "48" }
        average: { nvidia.com/gpu: "24" }
        window: 7d
      # Every other namespace, each by itself.
      - namespaces: ["*"]
        peak: { nvidia.com/gpu: "32" }
        average: { nvidia.com/gpu: "16" }
        window: 7d
    guard: [nvidia.com/gpu]
