import type { Container } from "../../../structs/generated/types.js";
import {
  type Check,
  distinct,
  flag,
  named,
  outside,
  plural,
  quoted,
  type Row,
  setters,
  setting,
  uses,
} from "./checks.js";

const CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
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

export const addedCapabilities = (reason: string, allowed: string[]): Check =>
  setting(
    reason,
    (it) => outside(allowed, ...(it.capabilities?.add ?? [])),
    (values) => `must not include ${values} in securityContext.capabilities.add`,
  );

export const defaultCapabilities = addedCapabilities("non-default capabilities", CAPABILITIES);

const hostNamespaces: Check = ({ spec }) => {
  const shared = (["hostNetwork", "hostPID", "hostIPC"] as const).filter((it) => spec[it]);
  return shared.length > 0 && ["host namespaces", shared.map((it) => `${it}=true`).join(", ")];
};

export const hostPaths: Check = ({ spec }) => {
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

export const seccompType = setting(
  "seccompProfile",
  (it) => outside(PROFILES, it.seccompProfile?.type),
  (values) => `must not set securityContext.seccompProfile.type to ${values}`,
);

export const seccomp: Check = (subject) => {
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

export const BASELINE: Row[] = [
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
