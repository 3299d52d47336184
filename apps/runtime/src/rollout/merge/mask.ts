import type { KubeObject } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import type { Path } from "@slipway/smd-merge";
import { isSecret, masked } from "../../conventions/secrets.js";
import { valueAt } from "../../conventions/value-at.js";

/** A value that `object` has or had at a path, as it may be shown. */
export function maskedAt(object: KubeObject, path: Path, value: JsonValue | undefined) {
  if (value === undefined || !isSecret(object)) return value;
  // What is secret lies under map keys alone.
  const keys = path.filter((step) => typeof step === "string");
  if (keys.length < path.length) return value;
  const nested = keys.reduceRight((inner: JsonValue, key) => ({ [key]: inner }), value);
  const { apiVersion, kind } = object;
  return valueAt(masked({ apiVersion, kind, metadata: {}, ...(nested as object) }), ...keys);
}
