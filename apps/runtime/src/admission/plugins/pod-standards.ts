// The Pod Security Standards, up to Kubernetes 1.34. The wording is kube-apiserver's.
import type { Container, Pod, PodSpec, SecurityContext } from "../../structs/generated/types.js";

export const LEVELS = ["privileged", "baseline", "restricted"];

export type Standard = Readonly<{ level: string; version: string }>;
export type PodLike = Pick<Pod, "metadata" | "spec">;
type Violation = [reason: string, detail: string];
type Subject = Readonly<{
  spec: PodSpec;
  annotations: [string, string][];
  containers: Container[];
  minor: number;
}>;
type Check = (subject: Subject) => Violation | false;
/** `since` is the first minor version that has the check. */
type Row = Readonly<{ check: Check; since?: number; replaces?: Check; linuxOnly?: boolean }>;

const CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );
const VOLUME_TYPES =
  "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(
    " ",
  );
const PROFILES = ["RuntimeDefault", "Localhost"];
/** With the minor version that first allowed each. */
const SELINUX_TYPES = new Map(
  Object.entries({
    container_t: 0,
    container_init_t: 0,
    container_kvm_t: 0,
    container_engine_t: 31,
  }),
);
const SYSCTLS = new Map(
  Object.entries({
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
  }),
);

export function containersOf(spec: PodSpec): Container[] {
  return [
    ...(spec.initContainers ?? []),
    ...(spec.containers ?? []),
    ...(spec.ephemeralContainers ?? []),
  ];
}

const distinct = (items: readonly string[]): string[] => [...new Set(items)].sort();
const quoted = (items: readonly string[]): string => items.map((it) => `"${it}"`).join(", ");
const plural = (items: readonly unknown[], one: string, many = `${one}s`): string =>
  items.length === 1 ? one : many;
const named = (noun: string, items: readonly { name: string }[]): string =>
  `${plural(items, noun)} ${quoted(items.map((it) => it.name))}`;
const uses = (items: readonly unknown[]): string => plural(items, "uses", "use");

/** Who sets forbidden values in a security context, and which. Undefined if nobody does. */
function setters({ spec, containers }: Subject, forbidden: (context: SecurityContext) => string[]) {
  const ofPod = forbidden(spec.securityContext ?? {});
  const valuesOf = (container: Container) => forbidden(container.securityContext ?? {});
  const guilty = containers.filter((it) => valuesOf(it).length > 0);
  const parts = [ofPod.length > 0 && "pod", guilty.length > 0 && named("container", guilty)];
  const values = distinct([...ofPod, ...guilty.flatMap(valuesOf)]);
  return values.length > 0 ? { who: parts.filter(Boolean).join(" and "), values } : undefined;
}

/** A check of one setting. `demand` follows the names of those who have it wrong. */
function setting(
  reason: string,
  forbidden: (context: SecurityContext) => string[],
  demand: (values: string) => string,
): Check {
  return (subject) => {
    const found = setters(subject, forbidden);
    return found !== undefined && [reason, `${found.who} ${demand(quoted(found.values))}`];
  };
}

function flag(
  reason: string,
  isSet: (context: SecurityContext) => boolean | undefined,
  assignment: string,
): Check {
  return setting(
    reason,
    (context) => (isSet(context) ? [assignment] : []),
    () => `must not set ${assignment}`,
  );
}

const outside = (allowed: string[], ...values: (string | undefined)[]): string[] =>
  values.filter((it): it is string => it !== undefined && !allowed.includes(it));

const appArmor: Check = (subject) => {
  const found = setters(subject, (it) => outside(PROFILES, it.appArmorProfile?.type));
  const annotations = subject.annotations
    .filter(
      ([key, value]) =>
        key.startsWith("container.apparmor.security.beta.kubernetes.io/") &&
        !/^(runtime\/default$|localhost\/|$)/.test(value),
    )
    .map(([key, value]) => `${key}="${value}"`);
  const values = [...(found?.values ?? []), ...annotations.sort()];
  const who = [found?.who, annotations.length > 0 && plural(annotations, "annotation")].filter(
    Boolean,
  );
  return (
    values.length > 0 && [
      plural(values, "forbidden AppArmor profile"),
      `${who.join(" and ")} must not set AppArmor profile type to ${quoted(values)}`,
    ]
  );
};

const addedCapabilities = (reason: string, allowed: string[]): Check =>
  setting(
    reason,
    (it) => outside(allowed, ...(it.capabilities?.add ?? [])),
    (values) => `must not include ${values} in securityContext.capabilities.add`,
  );

const defaultCapabilities = addedCapabilities("non-default capabilities", CAPABILITIES);

const hostNamespaces: Check = ({ spec }) => {
  const shared = (["hostNetwork", "hostPID", "hostIPC"] as const).filter((it) => spec[it]);
  return shared.length > 0 && ["host namespaces", shared.map((it) => `${it}=true`).join(", ")];
};

const hostPaths: Check = ({ spec }) => {
  const volumes = (spec.volumes ?? []).filter((it) => it.hostPath);
  return volumes.length > 0 && ["hostPath volumes", named("volume", volumes)];
};

const hostPorts: Check = ({ containers }) => {
  const portsOf = ({ ports = [] }: Container) =>
    ports.flatMap(({ hostPort }) => (hostPort ? [`${hostPort}`] : []));
  const guilty = containers.filter((it) => portsOf(it).length > 0);
  const ports = distinct(guilty.flatMap(portsOf));
  return (
    ports.length > 0 && [
      "hostPort",
      `${named("container", guilty)} ${uses(guilty)} ${plural(ports, "hostPort")} ${ports.join(", ")}`,
    ]
  );
};

const probeHosts: Check = ({ containers }) => {
  const hostsOf = ({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Container) =>
    [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].flatMap(
      (it) => outside([""], it?.httpGet?.host, it?.tcpSocket?.host),
    );
  const guilty = containers
    .filter((it) => hostsOf(it).length > 0)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const hosts = distinct(guilty.flatMap(hostsOf));
  return (
    hosts.length > 0 && [
      "probe or lifecycle host",
      `${named("container", guilty)} ${uses(guilty)} ${plural(hosts, "probe or lifecycle host")} ${quoted(hosts)}`,
    ]
  );
};

const seLinux: Check = (subject) => {
  const isForbidden = (type = "") =>
    type !== "" && (!SELINUX_TYPES.has(type) || (SELINUX_TYPES.get(type) ?? 0) > subject.minor);
  const found = setters(subject, ({ seLinuxOptions: { type, user, role } = {} }) => [
    ...(isForbidden(type) ? [`=${type}`] : []),
    ...(user ? ["user"] : []),
    ...(role ? ["role"] : []),
  ]);
  if (!found) return false;
  const types = found.values.filter((it) => it.startsWith("=")).map((it) => it.slice(1));
  const fields = ["user", "role"]
    .filter((it) => found.values.includes(it))
    .map((it) => `${it} may not be set`);
  const parts =
    types.length > 0 ? [`${plural(types, "type")} ${quoted(types)}`, ...fields] : fields;
  return [
    "seLinuxOptions",
    `${found.who} set forbidden securityContext.seLinuxOptions: ${parts.join("; ")}`,
  ];
};

const seccompType = setting(
  "seccompProfile",
  (it) => outside(PROFILES, it.seccompProfile?.type),
  (values) => `must not set securityContext.seccompProfile.type to ${values}`,
);

const seccomp: Check = (subject) => {
  if (subject.minor >= 19) return seccompType(subject);
  const keys = [
    "seccomp.security.alpha.kubernetes.io/pod",
    ...subject.containers.map(
      ({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`,
    ),
  ];
  const found = subject.annotations
    .filter(
      ([key, value]) =>
        keys.includes(key) && !/^((runtime|docker)\/default$|localhost\/)/.test(value),
    )
    .map(([key, value]) => `${key}="${value}"`);
  return (
    found.length > 0 && [
      "seccompProfile",
      `forbidden ${plural(found, "annotation")} ${found.sort().join(", ")}`,
    ]
  );
};

const sysctls: Check = ({ spec, minor }) => {
  const names = (spec.securityContext?.sysctls ?? []).map(({ name }) => name);
  const found = names.filter((it) => !SYSCTLS.has(it) || (SYSCTLS.get(it) ?? 0) > minor);
  return found.length > 0 && ["forbidden sysctls", found.join(", ")];
};

const escalation: Check = ({ containers }) => {
  const guilty = containers.filter((it) => it.securityContext?.allowPrivilegeEscalation !== false);
  return (
    guilty.length > 0 && [
      "allowPrivilegeEscalation != false",
      `${named("container", guilty)} must set securityContext.allowPrivilegeEscalation=false`,
    ]
  );
};

const droppedCapabilities: Check = (subject) => {
  const reason = "unrestricted capabilities";
  const keeping = subject.containers.filter(
    (it) => !it.securityContext?.capabilities?.drop?.includes("ALL"),
  );
  const added = addedCapabilities(reason, ["NET_BIND_SERVICE"])(subject);
  if (keeping.length === 0) return added;
  const detail = `${named("container", keeping)} must set securityContext.capabilities.drop=["ALL"]`;
  return [reason, added ? `${detail}; ${added[1]}` : detail];
};

const volumeTypes: Check = ({ spec }) => {
  const typesOf = (volume: object) => outside(["name", ...VOLUME_TYPES], ...Object.keys(volume));
  const guilty = (spec.volumes ?? []).filter((it) => typesOf(it).length > 0);
  const types = distinct(guilty.flatMap(typesOf));
  return (
    types.length > 0 && [
      "restricted volume types",
      `${named("volume", guilty)} ${uses(guilty)} ${plural(types, "restricted volume type")} ${quoted(types)}`,
    ]
  );
};

/** Nobody may have the setting wrong, and the Pod or else each container must have it. */
function mandatory(
  reason: string,
  isWrong: Check,
  field: "runAsNonRoot" | "seccompProfile",
  demand: string,
): Check {
  return (subject) => {
    const wrong = isWrong(subject);
    if (wrong || subject.spec.securityContext?.[field]) return wrong;
    const silent = subject.containers.filter((it) => !it.securityContext?.[field]);
    return (
      silent.length > 0 && [
        reason,
        `pod or ${named("container", silent)} must set securityContext.${field}${demand}`,
      ]
    );
  };
}

const MAY_BE_ROOT = "runAsNonRoot != true";
const allowsRoot = flag(
  MAY_BE_ROOT,
  (it) => it.runAsNonRoot === false,
  "securityContext.runAsNonRoot=false",
);

const BASELINE: Row[] = [
  { check: appArmor },
  { check: defaultCapabilities },
  { check: hostNamespaces },
  { check: hostPaths },
  { check: hostPorts },
  { check: probeHosts, since: 34 },
  { check: flag("privileged", (it) => it.privileged, "securityContext.privileged=true") },
  {
    check: setting(
      "procMount",
      (it) => outside(["Default"], it.procMount),
      (values) => `must not set securityContext.procMount to ${values}`,
    ),
  },
  { check: seLinux },
  { check: seccomp },
  { check: sysctls },
  {
    check: flag(
      "hostProcess",
      (it) => it.windowsOptions?.hostProcess,
      "securityContext.windowsOptions.hostProcess=true",
    ),
  },
];

const RESTRICTED: Row[] = [
  { check: escalation, since: 8, linuxOnly: true },
  { check: droppedCapabilities, since: 22, replaces: defaultCapabilities, linuxOnly: true },
  { check: volumeTypes, replaces: hostPaths },
  { check: mandatory(MAY_BE_ROOT, allowsRoot, "runAsNonRoot", "=true") },
  { check: flag("runAsUser=0", (it) => it.runAsUser === 0, "runAsUser=0"), since: 23 },
  {
    check: mandatory(
      "seccompProfile",
      seccompType,
      "seccompProfile",
      '.type to "RuntimeDefault" or "Localhost"',
    ),
    since: 19,
    replaces: seccomp,
    linuxOnly: true,
  },
];

export function violationsOf(
  { metadata, spec }: PodLike,
  { level, version }: Standard,
): Violation[] {
  const minor = version === "latest" ? Infinity : Number(version.slice("v1.".length));
  const annotations = Object.entries(metadata.annotations ?? {});
  const subject = { spec, annotations, containers: containersOf(spec), minor };
  const rows = [BASELINE, RESTRICTED]
    .slice(0, LEVELS.indexOf(level))
    .flat()
    .filter(({ since = 0 }) => since <= minor);
  const isWindows = spec.os?.name === "windows" && minor >= 25;
  return rows
    .filter(
      ({ check, linuxOnly }) =>
        !(linuxOnly && isWindows) && !rows.some((it) => it.replaces === check),
    )
    .map(({ check }) => check(subject))
    .filter((found) => found !== false);
}
