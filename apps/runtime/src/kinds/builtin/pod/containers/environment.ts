import type {
  ConfigMapKeySelector,
  Container,
  EnvFromSource,
  EnvVar,
  ObjectFieldSelector,
  ResourceFieldSelector,
} from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import {
  asPrefix,
  configKey,
  dnsSubdomain,
  envName,
  qualifiedName,
} from "../../../../validation/names.js";

const METADATA_PATHS = ["metadata.name", "metadata.namespace", "metadata.uid"];
export const VOLUME_PATHS = ["metadata.annotations", "metadata.labels", ...METADATA_PATHS];
const ENV_PATHS = [
  ...METADATA_PATHS,
  "spec.nodeName",
  "spec.serviceAccountName",
  "status.hostIP",
  "status.hostIPs",
  "status.podIP",
  "status.podIPs",
];
const OTHER_PATHS = ["spec.restartPolicy", "spec.schedulerName", "status.phase"];
const KNOWN_PATHS = new Set([...VOLUME_PATHS, ...ENV_PATHS, ...OTHER_PATHS]);

const RESOURCES = ["limits", "requests"].flatMap((bound) =>
  ["cpu", "ephemeral-storage", "memory"].map((resource) => `${bound}.${resource}`),
);

const BYTE_DIVISORS = [
  "1",
  ...[..."kMGTPE"].map((it) => `1${it}`),
  ...[..."KMGTPE"].map((it) => `1${it}i`),
];

const ONE_AT_A_TIME = "may not have more than one field specified at a time";

export function validateEnvironment({ env, envFrom }: Container, field: Field): void {
  field.each("env", env, validateVariable);
  field.each("envFrom", envFrom, (source, item) =>
    validateSource(source, item, field.at("envFrom")),
  );
}

function validateVariable({ name, value, valueFrom }: EnvVar, variable: Field): void {
  variable.at("name").needs(name, envName);
  if (!valueFrom) return;
  const field = variable.at("valueFrom");
  field.ifSet("fieldRef", valueFrom.fieldRef, (ref, at) => validateFieldRef(ref, ENV_PATHS, at));
  field.ifSet("resourceFieldRef", valueFrom.resourceFieldRef, validateResourceRef);
  field.ifSet("configMapKeyRef", valueFrom.configMapKeyRef, validateKeyRef);
  field.ifSet("secretKeyRef", valueFrom.secretKeyRef, validateKeyRef);
  const sources = Object.keys(valueFrom).length;
  if (sources === 0) {
    const choices = "`fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`";
    field.invalid("", `must specify one of: ${choices}`);
  } else if (value) {
    field.invalid("", "may not be specified when `value` is not empty");
  } else if (sources > 1) {
    field.invalid("", ONE_AT_A_TIME);
  }
}

function validateKeyRef({ name = "", key }: ConfigMapKeySelector, field: Field): void {
  field.at("name").follows(name, dnsSubdomain);
  field.at("key").needs(key, configKey);
}

export function validateFieldRef(
  { apiVersion, fieldPath }: ObjectFieldSelector,
  paths: string[],
  ref: Field,
): void {
  const field = ref.at("fieldPath");
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(fieldPath) ?? [];
  // The second is the first one's old name.
  const path = fieldPath === "spec.host" ? "spec.nodeName" : fieldPath;
  const unconverted = (why: string) =>
    field.invalid(fieldPath, `error converting fieldPath: ${why}`);
  if (fieldPath === "") field.required();
  else if (apiVersion !== "v1") unconverted(`unsupported pod version: ${apiVersion}`);
  else if (map) ref.follows(map === "labels" ? key : key.toLowerCase(), qualifiedName);
  else if (KNOWN_PATHS.has(path)) field.oneOf(path, paths);
  else unconverted(`field label not supported: ${fieldPath}`);
}

/** A volume belongs to no container, so there it must name one. */
export function validateResourceRef(
  { resource, divisor = "0", containerName }: ResourceFieldSelector,
  field: Field,
  isInVolume = false,
): void {
  const isHugePages = /^(limits|requests)\.hugepages-/.test(resource);
  if (isInVolume && !containerName) field.at("containerName").required();
  else if (!isHugePages) field.at("resource").needsOneOf(resource, RESOURCES);
  if (divisor === "0" || !(isHugePages || RESOURCES.includes(resource))) return;
  const name = isHugePages
    ? "hugepages"
    : resource.replace(/^\w+\./, "").replace("ephemeral-", "local ephemeral ");
  const isCpu = name === "cpu";
  if ((isCpu ? ["1m", "1"] : BYTE_DIVISORS).includes(divisor)) return;
  const valid = isCpu ? "1m and 1" : BYTE_DIVISORS.join(", ");
  field
    .at("divisor")
    .invalid(resource, `only divisor's values ${valid} are supported with the ${name} resource`);
}

function validateSource(
  { prefix, configMapRef, secretRef }: EnvFromSource,
  item: Field,
  list: Field,
) {
  item.at("prefix").follows(prefix, envName);
  if (configMapRef) item.at("configMapRef.name").needs(configMapRef.name, asPrefix(dnsSubdomain));
  if (secretRef) item.at("secretRef.name").needs(secretRef.name, asPrefix(dnsSubdomain));
  if (configMapRef && secretRef) list.invalid("", ONE_AT_A_TIME);
  if (!configMapRef && !secretRef) {
    list.invalid("", "must specify one of: `configMapRef` or `secretRef`");
  }
}
