import type { Container, PodSpec, Volume } from "../../../structs/generated/types.js";
import { assign, drop, filling, type Group } from "../rules.js";
import { containersOf } from "./containers/each-container.js";

const FILE_MODE = 0o644;

/** Only a registry's name may hold capitals. */
const REGISTRY = /[a-zA-Z\d]+(?:(?:\.|-+)[a-zA-Z\d]+)*(?::\d+)?/;
const REPOSITORY = /[a-z\d]+(?:(?:[./]|__?|-+)[a-z\d]+)*/;
const IMAGE_NAME = new RegExp(`^(?:${REGISTRY.source}/)?${REPOSITORY.source}$`);
const IMAGE_ID = /^[a-f\d]{64}$/;
const DIGEST = /^sha256:[a-f\d]{64}$/;
const MAX_IMAGE_NAME_LENGTH = 255;

/** An image is pulled every time if its tag is `latest`, stated or implied. */
function pullPolicyOf(image = ""): string {
  const [reference = "", digest] = image.split("@");
  const [, name = "", tag] = /^(.*?)(?::([^:/]*))?$/s.exec(reference.slice(0, 512)) ?? [];
  const isLatest = tag === "latest" || (tag === undefined && digest === undefined);
  if (!isLatest) return "IfNotPresent";
  // A malformed reference has no tag at all.
  const fullName = name.includes("/") ? name : `library/${name}`;
  const isWellFormed =
    IMAGE_NAME.test(name) &&
    !IMAGE_ID.test(image) &&
    fullName.length <= MAX_IMAGE_NAME_LENGTH &&
    (digest === undefined || DIGEST.test(digest));
  return isWellFormed ? "Always" : "IfNotPresent";
}

function defaultContainer(container: Container): void {
  container.terminationMessagePath ??= "/dev/termination-log";
  container.terminationMessagePolicy ??= "File";
  container.imagePullPolicy ??= pullPolicyOf(container.image);
}

function defaultPodSpec(spec: PodSpec): void {
  spec.restartPolicy ??= "Always";
  spec.terminationGracePeriodSeconds ??= 30;
  spec.dnsPolicy ??= "ClusterFirst";
  // The second field is the first one's old name, and the two are kept equal.
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  if (account) {
    spec.serviceAccountName = account;
    spec.serviceAccount = account;
  }
  spec.securityContext ??= {};
  spec.schedulerName ??= "default-scheduler";
}

function defaultVolume(volume: Volume): void {
  if (Object.keys(volume).length === 1) volume.emptyDir = {};
}

function trimPodSpec(spec: PodSpec): void {
  drop(spec, "hostnameOverride");
  for (const container of spec.containers ?? []) drop(container, "restartPolicy");
  for (const container of spec.initContainers ?? []) {
    if (container.restartPolicy !== "Always") drop(container, "restartPolicy");
  }
  for (const container of containersOf(spec)) dropStopSignal(container);
  if (spec.volumes?.some(({ image }) => image)) dropImageVolumes(spec, spec.volumes);
}

/** A lifecycle that had nothing else goes with it. */
function dropStopSignal(container: Container): void {
  if (container.lifecycle?.stopSignal === undefined) return;
  drop(container.lifecycle, "stopSignal");
  if (Object.keys(container.lifecycle).length === 0) drop(container, "lifecycle");
}

/** The whole volume goes, and its mounts with it. */
function dropImageVolumes(spec: PodSpec, volumes: Volume[]): void {
  const dropped = new Set(volumes.filter(({ image }) => image).map(({ name }) => name));
  const orAbsent = <Item>(items: Item[] | undefined) => (items?.length ? items : undefined);
  assign(spec, "volumes", orAbsent(volumes.filter(({ image }) => !image)));
  for (const container of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    const mounts = container.volumeMounts?.filter(({ name }) => !dropped.has(name));
    assign(container, "volumeMounts", orAbsent(mounts));
  }
}

const fileMode = filling({ defaultMode: FILE_MODE });
const rbd = filling({ pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" });
const iscsi = filling({ iscsiInterface: "default" });
const scaleIo = filling({ storageMode: "ThinProvisioned", fsType: "xfs" });

/** What a Pod and every pod template have in common. */
export const podSpecs: Group = {
  defaults: {
    PodSpec: defaultPodSpec,
    Container: defaultContainer,
    EphemeralContainer: defaultContainer,
    ContainerPort: filling({ protocol: "TCP" }),
    Probe: filling({
      timeoutSeconds: 1,
      periodSeconds: 10,
      successThreshold: 1,
      failureThreshold: 3,
    }),
    HTTPGetAction: filling({ path: "/", scheme: "HTTP" }),
    GRPCAction: filling({ service: "" }),
    ObjectFieldSelector: filling({ apiVersion: "v1" }),
    Volume: defaultVolume,
    SecretVolumeSource: fileMode,
    ConfigMapVolumeSource: fileMode,
    DownwardAPIVolumeSource: fileMode,
    ProjectedVolumeSource: fileMode,
    ServiceAccountTokenProjection: filling({ expirationSeconds: 3600 }),
    HostPathVolumeSource: filling({ type: "" }),
    RBDVolumeSource: rbd,
    RBDPersistentVolumeSource: rbd,
    ISCSIVolumeSource: iscsi,
    ISCSIPersistentVolumeSource: iscsi,
    ScaleIOVolumeSource: scaleIo,
    ScaleIOPersistentVolumeSource: scaleIo,
    AzureDiskVolumeSource: filling({
      cachingMode: "ReadWrite",
      fsType: "ext4",
      readOnly: false,
      kind: "Shared",
    }),
  },
  disabled: {
    PodSpec: trimPodSpec,
    Container: (container) => drop(container, "restartPolicyRules"),
    EphemeralContainer: (container) => drop(container, "restartPolicy", "restartPolicyRules"),
    EnvVarSource: (source) => drop(source, "fileKeyRef"),
    VolumeProjection: (source) => drop(source, "clusterTrustBundle", "podCertificate"),
  },
};
