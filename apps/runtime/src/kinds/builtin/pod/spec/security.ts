import type {
  AppArmorProfile,
  PodSecurityContext,
  PodSpec,
  SeccompProfile,
  SecurityContext,
} from "../../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../../validation/field.js";
import { relativePath } from "../../../../validation/names.js";
import { eachContainer } from "../containers/each-container.js";
import { validateWindowsOptions } from "./windows.js";

export const MAX_ID = 2 ** 31 - 1;

const PROFILE_TYPES = ["Localhost", "RuntimeDefault", "Unconfined"];
const MAX_PROFILE_LENGTH = 4095;

const SYSCTL = /^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/;
const sysctlName: TextRule = (name) =>
  name.length <= 253 && SYSCTL.test(name)
    ? []
    : [`must have at most 253 characters and match regex ${SYSCTL.source.replace("[.", "[\\.")}`];

/** A Pod that shares one of the host's namespaces may not tune it. */
const SYSCTLS_OF_HOST = {
  hostNetwork: /^net[./]/,
  hostIPC: /^(kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs[./]mqueue[./])/,
} as const;

/** The security contexts of a Pod and of its containers. `field` is the spec's. */
export function validateSecurity(spec: PodSpec, field: Field): void {
  field.ifSet("securityContext", spec.securityContext, (context, place) =>
    validatePodContext(context, spec, place),
  );
  eachContainer(spec, field, ({ securityContext }, container) => {
    container.ifSet("securityContext", securityContext, (context, place) =>
      validateContainerContext(context, spec, place),
    );
  });
  if (spec.hostUsers === false) validateUserNamespace(spec, field);
}

function validatePodContext(context: PodSecurityContext, spec: PodSpec, field: Field): void {
  validateShared(context, field);
  field.at("fsGroup").between(context.fsGroup, 0, MAX_ID);
  field.each("supplementalGroups", context.supplementalGroups, (id, item) =>
    item.between(id, 0, MAX_ID),
  );
  if (spec.shareProcessNamespace && spec.hostPID) {
    field
      .at("shareProcessNamespace")
      .invalid(true, "ShareProcessNamespace and HostPID cannot both be enabled");
  }
  const names = new Set<string>();
  field.each("sysctls", context.sysctls, ({ name }, item) => {
    const place = item.at("name");
    if (place.passes(() => place.needs(name, sysctlName))) place.unique(name, names);
    for (const shared of ["hostNetwork", "hostIPC"] as const) {
      if (spec[shared] && SYSCTLS_OF_HOST[shared].test(name))
        place.invalid(name, `may not be specified when '${shared}' is true`);
    }
  });
  field.at("fsGroupChangePolicy").oneOf(context.fsGroupChangePolicy, ["Always", "OnRootMismatch"]);
  field.at("supplementalGroupsPolicy").oneOf(context.supplementalGroupsPolicy, ["Merge", "Strict"]);
  field.at("seLinuxChangePolicy").oneOf(context.seLinuxChangePolicy, ["Recursive"]);
}

function validateContainerContext(
  context: SecurityContext,
  { hostUsers = true }: PodSpec,
  field: Field,
): void {
  field.at("procMount").oneOf(context.procMount, ["Default", "Unmasked"]);
  validateShared(context, field);
  if (hostUsers && context.procMount === "Unmasked") {
    field.at("procMount").invalid(context.procMount, "`hostUsers` must be false to use `Unmasked`");
  }
  if (context.allowPrivilegeEscalation !== false) return;
  const lead = "cannot set `allowPrivilegeEscalation` to false and";
  if (context.privileged) field.invalid(context, `${lead} \`privileged\` to true`);
  if (context.capabilities?.add?.includes("CAP_SYS_ADMIN")) {
    field.invalid(context, `${lead} \`capabilities.Add\` CAP_SYS_ADMIN`);
  }
}

function validateShared(context: SecurityContext | PodSecurityContext, field: Field): void {
  field.at("runAsUser").between(context.runAsUser, 0, MAX_ID);
  field.at("runAsGroup").between(context.runAsGroup, 0, MAX_ID);
  field.ifSet("seccompProfile", context.seccompProfile, validateSeccomp);
  field.ifSet("windowsOptions", context.windowsOptions, validateWindowsOptions);
  field.ifSet("appArmorProfile", context.appArmorProfile, validateAppArmor);
}

function validateSeccomp(profile: SeccompProfile, field: Field): void {
  const { type, localhostProfile: path } = profile;
  const place = field.at("localhostProfile");
  field.at("type").needsOneOf(type, PROFILE_TYPES, "type is required when seccompProfile is set");
  if (type !== "Localhost") {
    if (path !== undefined)
      place.invalid(profile, "can only be set when seccomp type is Localhost");
  } else if (path === undefined) {
    place.required("must be set when seccomp type is Localhost");
  } else {
    place.follows(path, relativePath);
  }
}

export function validateAppArmor(
  { type, localhostProfile: name }: AppArmorProfile,
  field: Field,
): void {
  const place = field.at("localhostProfile");
  field.at("type").needsOneOf(type, PROFILE_TYPES, "type is required when appArmorProfile is set");
  if (type === "Localhost") {
    place.present(name, "must be set when AppArmor type is Localhost");
    if (name !== name?.trim()) place.invalid(name, "must not be padded with whitespace");
    place.atMostBytes(name, MAX_PROFILE_LENGTH);
  } else if (PROFILE_TYPES.includes(type) && name !== undefined) {
    place.invalid(name, "can only be set when AppArmor type is Localhost");
  }
}

function validateUserNamespace(spec: PodSpec, field: Field): void {
  const detail = "when `hostUsers` is false";
  // Kubernetes spells two of these with a capital.
  const shared = { hostNetwork: spec.hostNetwork, HostPID: spec.hostPID, HostIPC: spec.hostIPC };
  for (const [name, isShared] of Object.entries(shared))
    if (isShared) field.at(name).forbidden(detail);
  eachContainer(spec, field, ({ volumeDevices }, container) => {
    if (volumeDevices) container.at("volumeDevices").forbidden(detail);
  });
}
