apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  CURRENCY: EUR
  PGDATABASE: shop
  PGHOST: db
  PGUSER: shop
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
stringData:
  PGPASSWORD: only-an-example
