import type {
  ConfigMapKeySelector,
  Container,
  EnvFromSource,
  EnvVar,
  ObjectFieldSelector,
  ResourceFieldSelector,
} from "../../generated/types.js";
import type { Field } from "../../validation/field.js";
import { configKey, dnsSubdomain, envName, qualifiedName } from "../../validation/names.js";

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

export function validateFieldRef({ fieldPath }: ObjectFieldSelector, paths: string[], ref: Field) {
  const field = ref.at("fieldPath");
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(fieldPath) ?? [];
  if (map) ref.follows(map === "labels" ? key : key.toLowerCase(), qualifiedName);
  else if (fieldPath === "") field.required();
  else if (KNOWN_PATHS.has(fieldPath)) field.oneOf(fieldPath, paths);
  else
    field.invalid(fieldPath, `error converting fieldPath: field label not supported: ${fieldPath}`);
}

export function validateResourceRef(
  { resource, divisor }: ResourceFieldSelector,
  field: Field,
): void {
  if (resource.endsWith(".cpu") && divisor && !["0", "1", "1m"].includes(divisor)) {
    const detail = "only divisor's values 1m and 1 are supported with the cpu resource";
    field.at("divisor").invalid(resource, detail);
  }
  if (resource === "") field.at("resource").required();
  else if (!/^(limits|requests)\.hugepages-/.test(resource)) {
    field.at("resource").oneOf(resource, RESOURCES);
  }
}

function validateSource(
  { prefix, configMapRef, secretRef }: EnvFromSource,
  item: Field,
  list: Field,
) {
  item.at("prefix").follows(prefix, envName);
  if (configMapRef) item.at("configMapRef.name").needs(configMapRef.name, dnsSubdomain);
  if (secretRef) item.at("secretRef.name").needs(secretRef.name, dnsSubdomain);
  if (configMapRef && secretRef) list.invalid("", ONE_AT_A_TIME);
  if (!configMapRef && !secretRef) {
    list.invalid("", "must specify one of: `configMapRef` or `secretRef`");
  }
}
