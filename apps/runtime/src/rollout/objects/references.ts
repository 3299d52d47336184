import { splitApiVersion } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { textAt } from "./fields.js";
import type { Identity, Member } from "./member.js";
import { accountOf, templateOf } from "./pod-template.js";

/** Another object that a member names. If it is cluster-scoped, `namespace` means nothing. */
type NamedObject = Identity & Readonly<{ isOptional: boolean }>;

/** In place of a type: the kind and its API group stand beside the name. */
const STATED = "";
const RBAC = "rbac.authorization.k8s.io";
const POLICIES = "admissionregistration.k8s.io";
const VOLUMES_WITH_SECRETS = "cephfs cinder flexVolume iscsi rbd scaleIO storageos".split(" ");

const inContainers = (path: string) => [`initContainers.${path}`, `containers.${path}`];
const inDeviceRequests = (spec: string) =>
  ["", ".exactly", ".firstAvailable"].map((it) => `${spec}.devices.requests${it}.deviceClassName`);

/**
 * Every field of the built-in kinds whose object admission or a controller looks up. A row has where
 * the field is, the type that it names, and its paths. Where is a type, or a part that several types
 * have. A path goes into every item of a list, and `key:` makes the rest of it one key.
 */
const REFERENCES: readonly (readonly [where: string, type: string, ...paths: string[]])[] = [
  ["any", STATED, "metadata.ownerReferences.name"],

  ["pod", "PriorityClass.scheduling.k8s.io", "priorityClassName"],
  ["pod", "RuntimeClass.node.k8s.io", "runtimeClassName"],
  ["pod", "Node", "nodeName"],
  ["pod", "Secret", "imagePullSecrets.name", "volumes.secret.secretName"],
  ["pod", "Secret", "volumes.projected.sources.secret.name", "volumes.azureFile.secretName"],
  ["pod", "Secret", "volumes.csi.nodePublishSecretRef.name"],
  ["pod", "Secret", ...VOLUMES_WITH_SECRETS.map((volume) => `volumes.${volume}.secretRef.name`)],
  ["pod", "Secret", ...inContainers("envFrom.secretRef.name")],
  ["pod", "Secret", ...inContainers("env.valueFrom.secretKeyRef.name")],
  ["pod", "ConfigMap", "volumes.configMap.name", "volumes.projected.sources.configMap.name"],
  ["pod", "ConfigMap", ...inContainers("envFrom.configMapRef.name")],
  ["pod", "ConfigMap", ...inContainers("env.valueFrom.configMapKeyRef.name")],
  ["pod", "PersistentVolumeClaim", "volumes.persistentVolumeClaim.claimName"],
  ["pod", "CSIDriver.storage.k8s.io", "volumes.csi.driver"],
  ["pod", "ResourceClaim.resource.k8s.io", "resourceClaims.resourceClaimName"],
  ["pod", "ResourceClaimTemplate.resource.k8s.io", "resourceClaims.resourceClaimTemplateName"],
  [
    "pod",
    "ClusterTrustBundle.certificates.k8s.io",
    "volumes.projected.sources.clusterTrustBundle.name",
  ],

  ["claim", "StorageClass.storage.k8s.io", "storageClassName"],
  ["claim", "VolumeAttributesClass.storage.k8s.io", "volumeAttributesClassName"],
  ["claim", "PersistentVolume", "volumeName"],
  ["claim", STATED, "dataSource.name", "dataSourceRef.name"],
  ["PersistentVolume", "CSIDriver.storage.k8s.io", "spec.csi.driver"],
  ["VolumeAttachment.storage.k8s.io", "PersistentVolume", "spec.source.persistentVolumeName"],

  ["Secret", "ServiceAccount", "metadata.annotations.key:kubernetes.io/service-account.name"],
  ["ServiceAccount", "Secret", "imagePullSecrets.name"],
  [`RoleBinding.${RBAC}`, STATED, "roleRef.name"],
  [`ClusterRoleBinding.${RBAC}`, STATED, "roleRef.name"],

  ["StatefulSet.apps", "Service", "spec.serviceName"],
  ["HorizontalPodAutoscaler.autoscaling", STATED, "spec.scaleTargetRef.name"],
  ["Endpoints", "Service", "metadata.name"],
  ["EndpointSlice.discovery.k8s.io", "Service", "metadata.labels.key:kubernetes.io/service-name"],
  ["Ingress.networking.k8s.io", "IngressClass.networking.k8s.io", "spec.ingressClassName"],
  ["IngressClass.networking.k8s.io", STATED, "spec.parameters.name"],

  ["ResourceClaim.resource.k8s.io", "DeviceClass.resource.k8s.io", ...inDeviceRequests("spec")],
  [
    "ResourceClaimTemplate.resource.k8s.io",
    "DeviceClass.resource.k8s.io",
    ...inDeviceRequests("spec.spec"),
  ],
  [
    `ValidatingAdmissionPolicyBinding.${POLICIES}`,
    `ValidatingAdmissionPolicy.${POLICIES}`,
    "spec.policyName",
  ],
  [
    `MutatingAdmissionPolicyBinding.${POLICIES}`,
    `MutatingAdmissionPolicy.${POLICIES}`,
    "spec.policyName",
  ],
  [
    "FlowSchema.flowcontrol.apiserver.k8s.io",
    "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io",
    "spec.priorityLevelConfiguration.name",
  ],
];

/** One path of a row: the keys down to the holder of the name, and the name's own key. */
type Field = Readonly<{ type: string; holderPath: readonly string[]; key: string }>;

const FIELDS = new Map<string, Field[]>();
for (const [where, type, ...paths] of REFERENCES) {
  const fields = paths.map((path): Field => {
    const [dotted = "", literal] = path.split(".key:");
    const holderPath = dotted.split(".");
    return { type, key: literal ?? holderPath.pop() ?? "", holderPath };
  });
  FIELDS.set(where, [...(FIELDS.get(where) ?? []), ...fields]);
}

/** The objects that must be there for the member to be admitted, or to work. */
export function objectsNamedBy(member: Member): NamedObject[] {
  const { object, type, ref } = member;
  const named: NamedObject[] = [];
  function read(where: string, part: JsonValue | undefined): void {
    if (!part) return;
    for (const field of FIELDS.get(where) ?? []) {
      for (const holder of valuesAt(part, field.holderPath)) {
        const name = textAt(holder, field.key);
        if (name === "") continue;
        const namespace = textAt(holder, "namespace") || ref.namespace;
        const isOptional = valueAt(holder, "optional") === true;
        named.push({ ...kindNamedBy(field, holder), namespace, name, isOptional });
      }
    }
  }

  const name = accountOf(member);
  const { namespace } = ref;
  if (name) named.push({ group: "", kind: "ServiceAccount", namespace, name, isOptional: false });
  read("any", object);
  read(type, object);
  read("pod", valueAt(templateOf(member), "spec"));
  for (const claim of claimSpecsOf(member)) read("claim", claim);
  return named;
}

/** The spec of a claim, or of each that a workload has made for it. */
export function claimSpecsOf(member: Member): JsonValue[] {
  const { object, type } = member;
  if (type === "PersistentVolumeClaim") return valuesAt(object, ["spec"]);
  return [
    ...valuesAt(object, ["spec", "volumeClaimTemplates", "spec"]),
    ...valuesAt(templateOf(member), [
      "spec",
      "volumes",
      "ephemeral",
      "volumeClaimTemplate",
      "spec",
    ]),
  ];
}

function kindNamedBy({ type, holderPath }: Field, holder: JsonValue) {
  if (type !== STATED) {
    const [kind = "", ...group] = type.split(".");
    return { kind, group: group.join(".") };
  }
  // The server fills in a role's group.
  const usual = holderPath[0] === "roleRef" ? RBAC : "";
  const group = textAt(holder, "apiGroup") || splitApiVersion(textAt(holder, "apiVersion")).group;
  return { kind: textAt(holder, "kind"), group: group || usual };
}

function valuesAt(root: JsonValue | undefined, path: readonly string[]): JsonValue[] {
  let values = root === undefined ? [] : [root];
  for (const key of path) {
    if (values.length === 0) break;
    values = values.flatMap((value) => valueAt(value, key) ?? []);
  }
  return values;
}
