# The resource comes first in this file, and is still applied only once its CRD is established.
apiVersion: shop.example.com/v1
kind: Discount
metadata:
  name: welcome
  namespace: shop
spec:
  code: WELCOME
  percent: 10
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: discounts.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names: { kind: Discount, plural: discounts }
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Code, type: string, jsonPath: .spec.code }
        - { name: Percent, type: integer, jsonPath: .spec.percent }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [code, percent]
              properties:
                code: { type: string, pattern: "^[A-Z]+$" }
                percent: { type: integer, minimum: 1, maximum: 90 }
                usesPerCustomer: { type: integer, default: 1 }
