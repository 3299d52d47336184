# Generated from src/capacity/api/crds.ts. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: capacitypools.slipway.dev
  annotations:
    slipway.dev/crd-revision: '1'
spec:
  group: slipway.dev
  scope: Cluster
  names:
    kind: CapacityPool
    listKind: CapacityPoolList
    plural: capacitypools
    singular: capacitypool
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Capacity
          type: string
          jsonPath: .spec.capacity
        - name: Bookings
          type: integer
          jsonPath: .status.bookings
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Overcommitted
          type: string
          jsonPath: .status.conditions[?(@.type=="Overcommitted")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Resources that can be booked ahead of time.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - capacity
              properties:
                capacity:
                  description: How much of each resource can be booked at any one time.
                  type: object
                  minProperties: 1
                  maxProperties: 32
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                maintenance:
                  type: array
                  items:
                    type: object
                    required:
                      - start
                      - end
                    properties:
                      start:
                        type: string
                        format: date-time
                      end:
                        type: string
                        format: date-time
                      resources:
                        description: What is out of service. By default, all.
                        type: object
                        minProperties: 1
                        maxProperties: 32
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                  maxItems: 500
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                bookings:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                ledger:
                  description: Every booking. Only the controller may write it.
                  type: object
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
  conversion:
    strategy: None
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservations.slipway.dev
  annotations:
    slipway.dev/crd-revision: '1'
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: Reservation
    listKind: ReservationList
    plural: reservations
    singular: reservation
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Pool
          type: string
          jsonPath: .spec.pool
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Start
          type: string
          jsonPath: .status.window.start
        - name: End
          type: string
          jsonPath: .status.window.end
        - name: Resources
          type: string
          jsonPath: .spec.resources
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A request for part of a CapacityPool, for a time.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - pool
                - resources
                - duration
              properties:
                pool:
                  description: The name of a CapacityPool.
                  type: string
                  minLength: 1
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                resources:
                  description: How much of each resource to hold.
                  type: object
                  minProperties: 1
                  maxProperties: 32
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                duration:
                  description: The length of each window, such as 90m or 2h30m.
                  type: string
                  minLength: 1
                  maxLength: 64
                start:
                  description: Exactly when. By default, the earliest slot that fits.
                  type: string
                  format: date-time
                notBefore:
                  description: No window opens earlier. By default, now.
                  type: string
                  format: date-time
                deadline:
                  description: No window closes later.
                  type: string
                  format: date-time
                repeat:
                  description: Books all of these occurrences, or none.
                  type: object
                  required:
                    - cron
                    - count
                  properties:
                    cron:
                      description: When each window opens, such as 0 22 * * 1-5.
                      type: string
                      minLength: 1
                      maxLength: 256
                    timeZone:
                      description: An IANA name, such as Europe/Berlin. By default, UTC.
                      type: string
                      minLength: 1
                      maxLength: 64
                    count:
                      type: integer
                      minimum: 1
                      maximum: 500
                jobSelector:
                  description: Jobs of this namespace that may run only inside the windows.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          values:
                            type: array
                            items:
                              type: string
                  x-kubernetes-map-type: atomic
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                phase:
                  description: Booked, Active, Finished or Unschedulable.
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                arrival:
                  description: Orders Reservations that were created in one second.
                  type: integer
                poolGeneration:
                  description: The generation of the pool that refused it.
                  type: integer
                pool:
                  description: The pool that holds the booking.
                  type: string
                request:
                  description: A hash of the request that was booked.
                  type: string
                windows:
                  description: What is booked. Each end is excluded.
                  type: array
                  items:
                    type: object
                    required:
                      - start
                      - end
                    properties:
                      start:
                        type: string
                        format: date-time
                      end:
                        type: string
                        format: date-time
                window:
                  description: The open window, or else the next, or else the last.
                  type: object
                  required:
                    - start
                    - end
                  properties:
                    start:
                      type: string
                      format: date-time
                    end:
                      type: string
                      format: date-time
  conversion:
    strategy: None
