module slipway.dev/outside/controller-runtime

go 1.24.0

require sigs.k8s.io/controller-runtime v0.22.5
