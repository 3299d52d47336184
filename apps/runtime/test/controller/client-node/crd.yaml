apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: greetings.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Greeting, plural: greetings }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [name]
              properties:
                name: { type: string, minLength: 1 }
                salutation: { type: string, default: Hello }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
