import { containersOf } from "../../kinds/builtin/pod/containers/each-container.js";
import { isMirror } from "../../kinds/builtin/pod/mirror.js";
import type {
  Container,
  Pod,
  PodSpec,
  ServiceAccount,
  VolumeProjection,
} from "../../structs/generated/types.js";
import { CREATE, type Plugin, type PluginContext, UPDATE } from "./plugin.js";

const DEFAULT_ACCOUNT: ServiceAccount = { metadata: { name: "default" } };
const VOLUME_PREFIX = "kube-api-access-";
const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

const COMMON = {
  storages: ["pods"],
  reads: "serviceaccounts",
};

export const podAccount: Plugin<Pod> = {
  ...COMMON,
  operations: CREATE,
  mutate(pod, context) {
    if (isMirror(pod)) return;
    const { spec } = pod;
    spec.serviceAccountName ||= "default";
    spec.serviceAccount = spec.serviceAccountName;
    const { automountServiceAccountToken = true, imagePullSecrets } = accountOf(pod, context);
    if (spec.automountServiceAccountToken ?? automountServiceAccountToken) {
      mountToken(spec, context.generateName(VOLUME_PREFIX));
    }
    if (imagePullSecrets) spec.imagePullSecrets ??= structuredClone(imagePullSecrets);
  },
  validate(pod, context) {
    const why = isMirror(pod) ? mirrorProblem(pod.spec) : accountProblem(pod, context);
    if (why) throw context.refuse(why);
  },
};

export const ephemeralContainerAccount: Plugin<Pod> = {
  ...COMMON,
  operations: UPDATE,
  subresources: ["ephemeralcontainers"],
  validate(pod, context) {
    const { ephemeralContainers } = pod.spec;
    const why = accountProblem(pod, context, { containers: null, ephemeralContainers });
    if (why) throw context.refuse(why);
  },
};

/**
 * In a new namespace the `default` account is yet to be created. Kubernetes waits a while for it.
 * Here it is taken to be what it will be, so that no Pod can lose that race.
 */
function accountOf(
  { spec }: Pod,
  { other, namespace, refuse, isWholeCluster }: PluginContext<Pod>,
) {
  const { serviceAccountName: name = "" } = spec;
  const account =
    other<ServiceAccount>(name) ??
    (isWholeCluster && name === "default" ? DEFAULT_ACCOUNT : undefined);
  if (account) return account;
  throw refuse(
    `error looking up service account ${namespace}/${name}: serviceaccount "${name}" not found`,
  );
}

function tokenSources(): VolumeProjection[] {
  return [
    { serviceAccountToken: { path: "token", expirationSeconds: 3607 } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    {
      downwardAPI: {
        items: [
          { path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } },
        ],
      },
    },
  ];
}

function mountToken(spec: PodSpec, newName: string): void {
  const existing = spec.volumes?.find(({ name }) => name.startsWith(VOLUME_PREFIX));
  const name = existing?.name ?? newName;
  const lacking = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].filter(
    ({ volumeMounts }) => !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH),
  );
  for (const container of lacking) {
    const mount = { name, readOnly: true, mountPath: MOUNT_PATH };
    container.volumeMounts = [...(container.volumeMounts ?? []), mount];
  }
  if (existing || lacking.length === 0) return;
  const volume = {
    name,
    projected: { defaultMode: 0o644, sources: tokenSources() },
  };
  spec.volumes = [...(spec.volumes ?? []), volume];
}

function mirrorProblem(spec: PodSpec): string | undefined {
  if (spec.serviceAccountName) return "a mirror pod may not reference service accounts";
  const sources = (spec.volumes ?? []).flatMap(({ projected }) => projected?.sources ?? []);
  if (secretUses(spec).length > 0 || spec.imagePullSecrets || sources.some((it) => it.secret)) {
    return "a mirror pod may not reference secrets";
  }
  if (!sources.some((it) => it.serviceAccountToken)) return undefined;
  return "a mirror pod may not use ServiceAccountToken volume projections";
}

/** An account may confine its Pods to the Secrets that it lists. `part` is what is being added. */
function accountProblem(pod: Pod, context: PluginContext<Pod>, part = pod.spec) {
  if (!pod.spec.serviceAccountName) {
    return `no service account specified for pod ${context.namespace}/${pod.metadata.name}`;
  }
  const { metadata, secrets = [], imagePullSecrets = [] } = accountOf(pod, context);
  const setting = metadata.annotations?.["kubernetes.io/enforce-mountable-secrets"] ?? "";
  if (!/^(1|t|T|true|True|TRUE)$/.test(setting)) return undefined;

  const because = `is not allowed because service account ${metadata.name} does not reference that`;
  const use = secretUses(part).find(({ secret }) => !secrets.some(({ name }) => name === secret));
  if (use) return `${use.by} secret.secretName="${use.secret}" ${because} secret`;
  for (const [index, { name }] of (part.imagePullSecrets ?? []).entries()) {
    if (imagePullSecrets.some((listed) => listed.name === name)) continue;
    return `imagePullSecrets[${index}].name="${name}" ${because} imagePullSecret`;
  }
  return undefined;
}

function secretUses(spec: PodSpec): Readonly<{ by: string; secret: string | undefined }>[] {
  const uses = (spec.volumes ?? []).flatMap(({ secret }) =>
    secret ? { by: "volume with", secret: secret.secretName } : [],
  );
  for (const container of containersOf(spec)) {
    const lead = `${nounFor(container, spec)} ${container.name} with`;
    for (const { name, valueFrom } of container.env ?? []) {
      const source = valueFrom?.secretKeyRef;
      if (source) uses.push({ by: `${lead} envVar ${name} referencing`, secret: source.name });
    }
    for (const { secretRef } of container.envFrom ?? []) {
      if (secretRef) uses.push({ by: `${lead} envFrom referencing`, secret: secretRef.name });
    }
  }
  return uses;
}

function nounFor(container: Container, spec: PodSpec): string {
  if (spec.containers?.includes(container)) return "container";
  return spec.initContainers?.includes(container) ? "init container" : "ephemeral container";
}
