apiVersion: v1
kind: Namespace
metadata:
  name: ml
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
---
apiVersion: v1
kind: Namespace
metadata:
  name: vision
