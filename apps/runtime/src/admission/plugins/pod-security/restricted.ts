import {
  addedCapabilities,
  defaultCapabilities,
  hostPaths,
  seccomp,
  seccompType,
} from "./baseline.js";
import {
  type Check,
  distinct,
  flag,
  named,
  outside,
  plural,
  quoted,
  type Row,
  uses,
} from "./checks.js";

const VOLUME_TYPES =
  "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(
    " ",
  );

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

export const RESTRICTED: Row[] = [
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
