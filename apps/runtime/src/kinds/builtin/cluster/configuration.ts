import { getOwn, isJsonObject, jsonEqual, setOwn } from "@slipway/core";
import type { ConfigMap, Secret, ServiceAccount } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { configKey } from "../../../validation/names.js";
import { drop, type Group, type Rules } from "../rules.js";

const MAX_DATA_BYTES = 1024 * 1024;
const ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name";

/** Gives the size of the values, in bytes. */
function validateKeys(
  data: Record<string, string> | undefined,
  encoding: BufferEncoding,
  field: Field,
): number {
  let bytes = 0;
  for (const key in data) {
    field.item(key).follows(key, configKey);
    bytes += Buffer.byteLength(data[key] ?? "", encoding);
  }
  return bytes;
}

function validateFrozen(object: ConfigMap, root: Field, old: ConfigMap | undefined): void {
  if (!old?.immutable) return;
  for (const name of ["immutable", "data", "binaryData"] as const) {
    if (!jsonEqual(object[name], old[name]))
      root.at(name).forbidden("field is immutable when `immutable` is set");
  }
}

const configMap: Rules<ConfigMap> = {
  validate(object, root, old) {
    const { data, binaryData } = object;
    validateFrozen(object, root, old);
    const bytes =
      validateKeys(data, "utf8", root.at("data")) +
      validateKeys(binaryData, "base64", root.at("binaryData"));
    for (const key in binaryData) {
      if (data && Object.hasOwn(data, key))
        root.at("data").item(key).invalid(key, "duplicate of key present in binaryData");
    }
    if (bytes > MAX_DATA_BYTES) root.item("").tooLong(MAX_DATA_BYTES);
  },
};

function defaultSecret(secret: Secret): void {
  for (const [key, text] of Object.entries(secret.stringData ?? {})) {
    secret.data ??= {};
    setOwn(secret.data, key, Buffer.from(text).toString("base64"));
  }
  drop(secret, "stringData");
  secret.type ??= "Opaque";
}

const REQUIRED_KEYS: Record<string, string[]> = {
  "kubernetes.io/dockercfg": [".dockercfg"],
  "kubernetes.io/dockerconfigjson": [".dockerconfigjson"],
  "kubernetes.io/basic-auth": ["username", "password"],
  "kubernetes.io/ssh-auth": ["ssh-privatekey"],
  "kubernetes.io/tls": ["tls.crt", "tls.key"],
};

function holdsJsonObject(base64: string): boolean {
  try {
    return isJsonObject(JSON.parse(Buffer.from(base64, "base64").toString()) ?? {});
  } catch {
    return false;
  }
}

function validateSecretType({ type = "", data = {}, metadata }: Secret, root: Field): void {
  if (type === "kubernetes.io/service-account-token") {
    root
      .at("metadata.annotations")
      .item(ACCOUNT_ANNOTATION)
      .present(metadata.annotations?.[ACCOUNT_ANNOTATION]);
  }
  const keys = getOwn(REQUIRED_KEYS, type) ?? [];
  if (type.endsWith("/basic-auth") && keys.some((key) => key in data)) return;
  for (const key of keys) {
    const field = root.at("data").item(key);
    const value = data[key];
    if (value === undefined || (value === "" && key === "ssh-privatekey")) field.required();
    else if (key.startsWith(".docker") && !holdsJsonObject(value)) {
      // A parser's own message would quote the secret.
      field.invalid("<secret contents redacted>", "must be a JSON object");
    }
  }
}

const secret: Rules<Secret> = {
  validate(object, root, old) {
    if (old) root.allImmutable(object, old, ["type"]);
    validateFrozen(object, root, old);
    const bytes = validateKeys(object.data, "base64", root.at("data"));
    if (bytes > MAX_DATA_BYTES) root.at("data").tooLong(MAX_DATA_BYTES);
    validateSecretType(object, root);
  },
};

const serviceAccount: Rules<ServiceAccount> = {
  returnsDeletedObject: true,
  prepare(account) {
    if (account.secrets)
      account.secrets = account.secrets.map(({ name }) => (name ? { name } : {}));
  },
};

export const configuration: Group = {
  defaults: { Secret: defaultSecret },
  kinds: { ConfigMap: configMap, Secret: secret, ServiceAccount: serviceAccount },
};
