// The annotations of a Pod or template that mean something, most of them older forms of a field.
import { getOwn } from "@slipway/core";
import type { AppArmorProfile, PodSpec } from "../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../validation/field.js";
import { relativePath } from "../../../validation/names.js";
import { containersOf, eachContainer } from "./containers/each-container.js";
import { MIRROR } from "./mirror.js";

type Annotations = Readonly<Record<string, string>>;
/** Seccomp's has the same shape. */
type Profile = AppArmorProfile;

export const APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/";
const POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
const LOCAL = "localhost/";
const TYPES = { "runtime/default": "RuntimeDefault", unconfined: "Unconfined" };

/** The field that an AppArmor or seccomp annotation stands for. Undefined if it is malformed. */
export function profileNamed(text: string): Profile | undefined {
  if (text.startsWith(LOCAL))
    return { type: "Localhost", localhostProfile: text.slice(LOCAL.length) };
  const type = getOwn(TYPES, text);
  return type ? { type } : undefined;
}

const withDockerAlias = (text: string) => (text === "docker/default" ? "runtime/default" : text);

const seccompProfile: TextRule = (text) => {
  const profile = profileNamed(withDockerAlias(text));
  return profile
    ? relativePath(profile.localhostProfile ?? "")
    : ["must be a valid seccomp profile"];
};

const deletionCost: TextRule = (text) => {
  const isWhole = /^(0|[1-9]\d*|-\d+)$/.test(text);
  return isWhole && Number(text) === (Number(text) | 0) ? [] : ["must be a 32bit integer"];
};

/** `field` is that of the annotations. */
export function validatePodAnnotations(
  annotations: Annotations,
  spec: PodSpec,
  field: Field,
): void {
  for (const [key, text] of Object.entries(annotations)) {
    if (key === MIRROR && !spec.nodeName)
      field.item(key).invalid(text, "must set spec.nodeName if mirror pod annotation is set");
    if (key === DELETION_COST) field.item(key).follows(text, deletionCost);
    if (key === POD_SECCOMP || key.startsWith(CONTAINER_SECCOMP))
      field.at(key).follows(text, seccompProfile);
    if (!key.startsWith(APP_ARMOR)) continue;
    const container = key.slice(APP_ARMOR.length);
    if (!containersOf(spec).some(({ name }) => name === container))
      field.item(key).invalid(container, "container not found");
    if (text !== "" && !profileNamed(text))
      field.item(key).invalid(text, `invalid AppArmor profile name: ${JSON.stringify(text)}`);
  }
}

/** Where an annotation and the field that replaced it are both given, they must agree. `field` is the spec's. */
export function validateProfilesAgree(annotations: Annotations, spec: PodSpec, field: Field): void {
  function compare(
    tool: string,
    text: string | undefined,
    profile: Profile | undefined,
    place: Field,
  ): void {
    if (
      text === undefined ||
      !profile ||
      !["Localhost", ...Object.values(TYPES)].includes(profile.type)
    )
      return;
    const named = profileNamed(tool === "seccomp" ? withDockerAlias(text) : text);
    if (named?.type !== profile.type) {
      place.at("type").forbidden(`${tool} type in annotation and field must match`);
    } else if (named.type === "Localhost" && named.localhostProfile !== profile.localhostProfile) {
      place.at("localhostProfile").forbidden(`${tool} profile in annotation and field must match`);
    }
  }
  const ofPod = spec.securityContext;
  compare(
    "seccomp",
    annotations[POD_SECCOMP],
    ofPod?.seccompProfile,
    field.at("securityContext.seccompProfile"),
  );
  eachContainer(spec, field, ({ name, securityContext: own }, container) => {
    const context = container.at("securityContext");
    compare(
      "seccomp",
      annotations[CONTAINER_SECCOMP + name],
      own?.seccompProfile,
      context.at("seccompProfile"),
    );
    if (spec.os?.name === "windows") return;
    compare(
      "apparmor",
      annotations[APP_ARMOR + name],
      own?.appArmorProfile ?? ofPod?.appArmorProfile,
      context.at("appArmorProfile"),
    );
  });
}

export function validateAnnotationChanges(
  annotations: Annotations,
  old: Annotations,
  field: Field,
): void {
  for (const key of Object.keys({ ...old, ...annotations })) {
    const subject =
      key === MIRROR
        ? "mirror pod annotation"
        : key.startsWith(APP_ARMOR) && "AppArmor annotations";
    if (!subject || annotations[key] === old[key]) continue;
    field.item(key).forbidden(`may not ${key in old ? "remove or update" : "add"} ${subject}`);
  }
}
