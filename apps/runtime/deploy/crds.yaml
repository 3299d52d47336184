# Generated from src/capacity/api/crds.ts. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: capacitypools.slipway.dev
  annotations:
    slipway.dev/crd-revision: '2'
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
                policy:
                  description: Who may book how much, and what is enforced.
                  type: object
                  properties:
                    maxDuration:
                      description: The longest window, such as 3d.
                      type: string
                      minLength: 1
                      maxLength: 64
                    horizon:
                      description: Nothing ends later than this from now, such as 90d.
                      type: string
                      minLength: 1
                      maxLength: 64
                    shares:
                      description: The first that names a namespace, or "*", applies to it.
                      type: array
                      items:
                        type: object
                        required:
                          - namespaces
                        properties:
                          namespaces:
                            description: Those that are named count together. Under "*", each counts alone.
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                            minItems: 1
                            maxItems: 100
                          peak:
                            description: The most that they may hold at one time.
                            type: object
                            minProperties: 1
                            maxProperties: 32
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          average:
                            description: >-
                              The most that they may hold on average, over any stretch of the
                              window.
                            type: object
                            minProperties: 1
                            maxProperties: 32
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          window:
                            description: The length of that stretch, such as 7d.
                            type: string
                            minLength: 1
                            maxLength: 64
                      maxItems: 200
                    guard:
                      description: A Job that asks for these runs only within its booking, or in unbooked room.
                      type: array
                      items:
                        type: string
                      maxItems: 32
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                bookings:
                  type: integer
                unguardedPods:
                  description: The Pods that ask for guarded resources and belong to no Job.
                  type: object
                  properties:
                    count:
                      type: integer
                    resources:
                      description: What they ask for together.
                      type: object
                      minProperties: 1
                      maxProperties: 32
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    names:
                      type: array
                      items:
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
    slipway.dev/crd-revision: '2'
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
                  description: The length of each window, such as 90m, 2h30m or 3d.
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
                releaseWhenDone:
                  description: Frees the rest of a window once the selected Jobs have finished.
                  type: boolean
                warnBefore:
                  description: How long before a window closes its running Jobs get an Event.
                  type: string
                  minLength: 1
                  maxLength: 64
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
