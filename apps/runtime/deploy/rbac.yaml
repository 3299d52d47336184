# The least that `slipway controller` needs. `--install-crds` needs more, so apply crds.yaml instead.
apiVersion: v1
kind: Namespace
metadata:
  name: slipway-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: slipway-capacity
  namespace: slipway-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-capacity
rules:
  - apiGroups: [slipway.dev]
    resources: [capacitypools, reservations]
    verbs: [get, list, watch]
  - apiGroups: [slipway.dev]
    resources: [capacitypools/status, reservations/status]
    verbs: [update]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Only a pool with a guard needs these two.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-capacity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slipway-capacity
subjects:
  - kind: ServiceAccount
    name: slipway-capacity
    namespace: slipway-system
