# These add to the built-in roles `view`, `edit` and `admin`. Pools have no namespace, so only a
# ClusterRoleBinding shows them. Neither role may change a pool or write a status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-capacity-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [slipway.dev]
    resources: [capacitypools, reservations]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-capacity-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [slipway.dev]
    resources: [reservations]
    verbs: [create, update, patch, delete, deletecollection]
