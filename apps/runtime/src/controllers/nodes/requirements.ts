// The ConfigMaps and Secrets without which a Pod cannot start.
import type { Container, Role, Volume } from "@slipway/client/kinds";
import type { LivePod } from "../shared/pods.js";

/** Every Pod mounts this, and the cluster itself keeps it in every namespace. */
const ROOT_CA = "kube-root-ca.crt";

export type Requirement = Readonly<{
  kind: "ConfigMap" | "Secret";
  name: string;
  keys: readonly string[];
}>;

/** The keys of an object in the Pod's namespace. Undefined if there is no such object. */
export type KeysOf = (requirement: Requirement) => readonly string[] | undefined;

type Reference = Readonly<{
  name?: string | undefined;
  optional?: boolean;
  key?: string;
  items?: readonly Readonly<{ key: string }>[];
}>;

function required(kind: Requirement["kind"], reference: Reference | undefined): Requirement[] {
  if (!reference?.name || reference.optional || reference.name === ROOT_CA) return [];
  const { name, key, items = [] } = reference;
  return [{ kind, name, keys: key ? [key] : items.map((item) => item.key) }];
}

function ofVolume({ configMap, secret, projected }: Volume): Requirement[] {
  const own = { configMap, secret: secret && { ...secret, name: secret.secretName } };
  return [own, ...(projected?.sources ?? [])].flatMap((source) => [
    ...required("ConfigMap", source.configMap),
    ...required("Secret", source.secret),
  ]);
}

function ofContainer({ envFrom = [], env = [] }: Container): Requirement[] {
  return [
    ...envFrom.flatMap(({ configMapRef, secretRef }) => [
      ...required("ConfigMap", configMapRef),
      ...required("Secret", secretRef),
    ]),
    ...env.flatMap(({ valueFrom }) => [
      ...required("ConfigMap", valueFrom?.configMapKeyRef),
      ...required("Secret", valueFrom?.secretKeyRef),
    ]),
  ];
}

function containersOf({ spec }: LivePod): Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers];
}

/** A kubelet leaves alone the volumes that no container mounts. */
function mountedVolumes(pod: LivePod): Volume[] {
  const mounts = containersOf(pod).flatMap(({ volumeMounts = [] }) => volumeMounts);
  return pod.spec.volumes?.filter(({ name }) => mounts.some((it) => it.name === name)) ?? [];
}

export function requirementsOf(pod: LivePod): Requirement[] {
  return [...mountedVolumes(pod).flatMap(ofVolume), ...containersOf(pod).flatMap(ofContainer)];
}

/**
 * The kinds whose objects a Role names as ones to create. Charts have a Job or an init container
 * make a Secret in that way. None runs here, so a Pod that waited for that Secret would never start.
 */
export function kindsCreatedUnder({ rules }: Role): Requirement["kind"][] {
  const plurals = (rules ?? []).flatMap(({ verbs, resources = [] }) =>
    verbs?.includes("create") ? resources : [],
  );
  const kinds = ["ConfigMap", "Secret"] as const;
  return kinds.filter((kind) => plurals.includes(`${kind.toLowerCase()}s`));
}

export function notFound({ kind, name }: Requirement): string {
  return `${kind.toLowerCase()} "${name}" not found`;
}

function firstLack(
  requirements: readonly Requirement[],
  keysOf: KeysOf,
  describeKey: (requirement: Requirement, key: string) => string,
): string | undefined {
  for (const requirement of requirements) {
    const present = keysOf(requirement);
    if (!present) return notFound(requirement);
    const key = requirement.keys.find((it) => !present.includes(it));
    if (key !== undefined) return describeKey(requirement, key);
  }
  return undefined;
}

/** Why a volume cannot be mounted, in a kubelet's words. */
export function mountFailure(pod: LivePod, keysOf: KeysOf): string | undefined {
  const describeKey = ({ kind }: Requirement, key: string) =>
    kind === "Secret"
      ? `references non-existent secret key: ${key}`
      : `configmap references non-existent config key: ${key}`;
  for (const volume of mountedVolumes(pod)) {
    const lack = firstLack(ofVolume(volume), keysOf, describeKey);
    if (lack) return `MountVolume.SetUp failed for volume "${volume.name}" : ${lack}`;
  }
  return undefined;
}

/** Why a container's environment cannot be made. */
export function environmentFailure(pod: LivePod, container: Container, keysOf: KeysOf) {
  return firstLack(
    ofContainer(container),
    keysOf,
    ({ kind, name }, key) =>
      `couldn't find key ${key} in ${kind} ${pod.metadata.namespace}/${name}`,
  );
}
