# Valid objects of every built-in kind, for tools/src/differences to edit. None has an effect on another:
# webhooks and policies match a group that does not exist, and each object gets a namespace of its own.
# The first of a kind is plain, and the others reach its deeper fields.
anchors:
  - &selector {matchLabels: {app: a}}
  - &plain
    containers:
      - name: app
        image: app:1
        ports: [{containerPort: 80}]
        env: [{name: A, value: b}]
        volumeMounts: [{name: v, mountPath: /v}]
        readinessProbe: {httpGet: {port: 80}}
        resources: {limits: {cpu: "1"}}
    volumes: [{name: v, configMap: {name: a}}]
  - &template {metadata: {labels: {app: a}}, spec: *plain}
  - &task
    metadata: {labels: {app: a}}
    spec: {restartPolicy: Never, containers: [{name: app, image: app:1}]}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &nodeSelector
    nodeSelectorTerms:
      - matchExpressions: [{key: a, operator: In, values: [b]}]
        matchFields: [{key: metadata.name, operator: In, values: [a]}]
  - &podTerm {topologyKey: zone, labelSelector: *selector, matchLabelKeys: [b], namespaces: [a]}
  - &rule {apiGroups: [none.example], apiVersions: [v1], operations: [CREATE], resources: [things]}
  - &webhook
    name: a.b.example
    clientConfig: {service: {namespace: a, name: a, path: /a}}
    rules: [*rule]
    sideEffects: None
    admissionReviewVersions: [v1]
    matchConditions: [{name: a, expression: "true"}]
  - &subjects [{kind: ServiceAccount, name: a, namespace: a}, {kind: User, name: a}]
  - &target {apiVersion: apps/v1, kind: Deployment, name: a}
  - &devices
    requests:
      - name: a
        exactly:
          deviceClassName: a
          selectors: [{cel: {expression: 'device.driver == "a.example"'}}]
      - {name: b, firstAvailable: [{name: c, deviceClassName: a}]}
    constraints: [{requests: [a], matchAttribute: a.example/b}]
    config: [{requests: [a], opaque: {driver: a.example, parameters: {a: 1}}}]
  - &schema
    type: object
    properties:
      spec:
        type: object
        required: [size]
        x-kubernetes-validations: [{rule: "!has(self.max) || self.size <= self.max"}]
        properties:
          size: {type: integer, minimum: 0, maximum: 100}
          max: {type: integer, format: int32}
          ratio: {type: number, multipleOf: 0.5}
          name: {type: string, pattern: "^[a-z]+$", maxLength: 8, default: a}
          mode: {type: string, enum: [Always, Never], nullable: true}
          id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
          at: {type: string, format: date-time}
          address: {type: string, format: ipv4}
          port: {x-kubernetes-int-or-string: true}
          tags: {type: array, maxItems: 3, items: {type: string, minLength: 1}, x-kubernetes-list-type: set}
          limits: {type: object, maxProperties: 2, additionalProperties: {type: integer}}
          any: {type: object, x-kubernetes-preserve-unknown-fields: true}
          embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
          source:
            type: object
            oneOf: [{required: [url]}, {required: [path]}]
            properties: {url: {type: string, format: uri}, path: {type: string}}
          parts:
            type: array
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [name]
            items:
              type: object
              required: [name]
              properties: {name: {type: string}, count: {type: integer, default: 1}, on: {type: boolean}}
      status: {type: object, properties: {replicas: {type: integer}}}

objects:
  - {apiVersion: v1, kind: Pod, spec: *plain}
  - apiVersion: v1
    kind: Pod
    spec:
      initContainers:
        - {name: init, image: app:1}
        - {name: side, image: app, restartPolicy: Always, startupProbe: {tcpSocket: {port: 80}}}
      containers:
        - name: app
          image: app:1
          ports: [{name: http, containerPort: 80, hostPort: 80}]
          env:
            - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: B, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: C, valueFrom: {secretKeyRef: {name: a, key: a}}}
          envFrom: [{configMapRef: {name: a}}]
          livenessProbe: {grpc: {port: 80}}
          lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 1}}}
          resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
          resources:
            claims: [{name: a}]
            limits: {memory: 1Gi, a.example/b: "1", hugepages-2Mi: 4Mi}
            requests: {cpu: 500m}
          securityContext: {capabilities: {add: [NET_ADMIN]}, seccompProfile: {type: Localhost, localhostProfile: a}}
      resourceClaims: [{name: a, resourceClaimName: a}]
      resources: {limits: {memory: 2Gi}}
      securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: "1"}], appArmorProfile: {type: RuntimeDefault}}
      dnsConfig: {nameservers: [192.0.2.1], searches: [a.example], options: [{name: a}]}
      hostAliases: [{ip: 192.0.2.1, hostnames: [a]}]
  - apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: app
          image: app:1
          volumeMounts: [{name: a, mountPath: /a, subPath: a, readOnly: true}]
          volumeDevices: [{name: v, devicePath: /dev/a}]
      serviceAccountName: a
      volumes:
        - {name: v, persistentVolumeClaim: {claimName: a}}
        - {name: a, secret: {secretName: a, items: [{key: a, path: a}]}}
        - {name: b, emptyDir: {}}
        - {name: c, hostPath: {path: /a}}
        - {name: d, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.labels}}]}}
        - {name: e, ephemeral: {volumeClaimTemplate: {spec: *claim}}}
        - {name: f, csi: {driver: a.example}}
        - {name: g, nfs: {server: a, path: /a}}
        - name: h
          projected:
            sources:
              - serviceAccountToken: {path: a}
              - configMap: {name: a, items: [{key: a, path: b}]}
              - downwardAPI: {items: [{path: c, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}
  - apiVersion: v1
    kind: Pod
    spec:
      containers: [{name: app, image: app:1}]
      os: {name: linux}
      nodeSelector: {a: b}
      schedulingGates: [{name: a}]
      activeDeadlineSeconds: 80
      tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: *nodeSelector
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}}
        podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [*podTerm]}
        podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: *podTerm}]}
  - {apiVersion: v1, kind: Pod, spec: {os: {name: windows}, containers: [{name: app, image: app:1, securityContext: {windowsOptions: {runAsUserName: a}}}]}}
  - {apiVersion: v1, kind: PodTemplate, template: *template}
  - {apiVersion: v1, kind: ReplicationController, spec: {template: *template}}
  - {apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: Deployment, spec: {selector: *selector, template: *template}}
  - {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
  - apiVersion: apps/v1
    kind: StatefulSet
    spec: {selector: *selector, template: *template, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}
  - {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: 1}}
  - {apiVersion: batch/v1, kind: Job, spec: {template: *task}}
  - apiVersion: batch/v1
    kind: Job
    spec:
      template: *task
      suspend: true
      completionMode: Indexed
      completions: 3
      backoffLimitPerIndex: 1
      successPolicy: {rules: [{succeededIndexes: 0-1, succeededCount: 1}]}
      podFailurePolicy:
        rules:
          - {action: FailIndex, onExitCodes: {containerName: app, operator: In, values: [1, 2]}}
          - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  - {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "* * * * *", jobTemplate: {spec: {template: *task}}}}
  - {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: *target, maxReplicas: 3}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: *target
      maxReplicas: 3
      behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 80}]}}
      metrics:
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
        - {type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: AverageValue, averageValue: "1"}}}
        - {type: Pods, pods: {metric: {name: a}, target: {type: AverageValue, averageValue: "1"}}}
        - {type: Object, object: {describedObject: *target, metric: {name: a}, target: {type: Value, value: "1"}}}
        - {type: External, external: {metric: {name: a, selector: *selector}, target: {type: Value, value: "1"}}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: *selector, minAvailable: 1}}

  - {apiVersion: v1, kind: Service, spec: {selector: {a: b}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{name: a, port: 80}, {name: b, port: 81, targetPort: http}]}}
  - {apiVersion: v1, kind: Service, spec: {type: NodePort, sessionAffinity: ClientIP, externalIPs: [192.0.2.1], ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {a: b}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, spec: {type: ExternalName, externalName: a.example}}
  - {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
  - {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}], ports: [{port: 80}]}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      tls: [{hosts: [a.example], secretName: a}]
      rules:
        - host: a.example
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: a.example/b, parameters: {kind: A, name: a}}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    spec:
      podSelector: *selector
      ingress: [{from: [{podSelector: *selector}], ports: [{port: 80, endPort: 81}]}]
      egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/25]}}]}]
  - {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [198.51.100.0/24]}}
  - {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.9}, spec: {parentRef: {resource: things, name: a}}}

  - {apiVersion: v1, kind: ConfigMap, data: {a: b}}
  - {apiVersion: v1, kind: ConfigMap, immutable: true, binaryData: {a: YQ==}}
  - {apiVersion: v1, kind: Secret, data: {a: YQ==}}
  - {apiVersion: v1, kind: Secret, type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: a}}
  - {apiVersion: v1, kind: Secret, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}
  - {apiVersion: v1, kind: ServiceAccount, secrets: [{name: a}]}
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: Node, spec: {taints: [{key: a, effect: NoSchedule}]}}
  - apiVersion: v1
    kind: LimitRange
    spec:
      limits:
        - {type: Container, max: {cpu: "2"}, min: {cpu: 100m}, maxLimitRequestRatio: {cpu: "2"}}
        - {type: PersistentVolumeClaim, max: {storage: 1Gi}}
  - {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "1"}}}
  - apiVersion: v1
    kind: ResourceQuota
    spec:
      hard: {requests.cpu: "1"}
      scopes: [Terminating]
      scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}]}
  - {apiVersion: v1, kind: Event, involvedObject: {kind: Pod, name: a, namespace: NAMESPACE}, reason: A, type: Normal}
  - apiVersion: events.k8s.io/v1
    kind: Event
    eventTime: "2030-01-01T00:00:00.000000Z"
    regarding: {kind: Pod, name: a, namespace: NAMESPACE}
    reportingController: a.example/b
    reportingInstance: a
    action: A
    reason: A
    type: Normal
  - {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    handler: a
    overhead: {podFixed: {cpu: "1"}}
    scheduling: {tolerations: [{key: a, operator: Exists}]}

  - {apiVersion: v1, kind: PersistentVolumeClaim, spec: *claim}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {<<: *claim, storageClassName: a, dataSourceRef: {apiGroup: a.example, kind: A, name: a}}
  - apiVersion: v1
    kind: PersistentVolume
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: a.example, volumeHandle: b}}
  - apiVersion: v1
    kind: PersistentVolume
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /a}, nodeAffinity: {required: *nodeSelector}}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    provisioner: a.example/b
    allowedTopologies: [{matchLabelExpressions: [{key: a, values: [b]}]}]
  - {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a.example, parameters: {a: b}}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {tokenRequests: [{audience: a}]}}
  - {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: a.example, nodeID: a, topologyKeys: [a]}]}}
  - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a}
  - {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a.example, nodeName: a, source: {persistentVolumeName: a}}}
  - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {selectors: [{cel: {expression: "true"}}]}}
  - {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: {devices: *devices}}
  - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: {devices: *devices}}}

  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{nonResourceURLs: [/a], verbs: [get]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}, subjects: *subjects}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}, subjects: *subjects}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [*webhook]}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: [*webhook]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints: {resourceRules: [*rule]}
      variables: [{name: a, expression: "1"}]
      validations: [{expression: "true", message: a}]
      auditAnnotations: [{key: a, valueExpression: "'a'"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    spec: {policyName: a, validationActions: [Deny], paramRef: {name: a, parameterNotFoundAction: Deny}}
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.served.example}
    spec: {group: served.example, version: v1, groupPriorityMinimum: 80, versionPriority: 1}
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: FlowSchema
    spec:
      priorityLevelConfiguration: {name: a}
      rules:
        - subjects: [{kind: User, user: {name: a}}]
          resourceRules: [{verbs: [get], apiGroups: [""], resources: [pods], namespaces: [a]}]
          nonResourceRules: [{verbs: [get], nonResourceURLs: [/a]}]
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: PriorityLevelConfiguration
    spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}

  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.a.example}
    spec:
      group: a.example
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: *schema}
          subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.replicas}}
          additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
          selectableFields: [{jsonPath: .spec.name}]
  - {apiVersion: a.example/v1, kind: Widget, spec: {size: 1}}
  - apiVersion: a.example/v1
    kind: Widget
    spec:
      size: 1
      id: a
      tags: [a]
      parts: [{name: a}]
      source: {path: a}
      embedded: {apiVersion: v1, kind: A, metadata: {name: a}}
