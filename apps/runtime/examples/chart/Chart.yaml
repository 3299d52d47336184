apiVersion: v2
name: shop
description: The chart that the manual's "From Helm to a rollback" takes over
version: 1.0.0
