import { createHash, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { isJsonObject, type JsonValue } from "@slipway/core";
import { isSecret } from "../../conventions/secrets.js";
import type { Item } from "../objects/member.js";

const LENGTH = 16;

/** Changes when any hook does, whatever the order of the files and of their keys. */
export async function digestOfHooks(hooks: readonly Item[], salt: string): Promise<string> {
  if (hooks.length === 0) return "";
  const text = hooks
    .map((hook) => JSON.stringify(essenceOf(hook), withSortedKeys))
    .sort()
    .join("\n");
  const hash = createHash("sha256").update(text).digest();
  if (!hooks.some(({ object }) => isSecret(object))) return hash.toString("hex", 0, LENGTH);
  // The record is a ConfigMap. A quick hash there would let its readers try passwords at leisure.
  const slow = (await promisify(scrypt)(hash, salt, LENGTH)) as Buffer;
  return slow.toString("hex");
}

/** What is create-only may differ at each render, to no effect. */
function essenceOf({ object, isCreateOnly, isGenerated }: Item): JsonValue {
  const metadata = isGenerated ? { ...object.metadata, name: "" } : object.metadata;
  return isCreateOnly ? { kind: object.kind, metadata } : { ...object, metadata };
}

function withSortedKeys(_: string, value: JsonValue): JsonValue {
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
