# A small shop. Group 0 holds its configuration and database, group 1 the migration, group 2 the
# web tier. Within a group, Slipway works out the order itself.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
