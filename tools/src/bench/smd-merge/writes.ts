import type { JsonObject, JsonValue } from "@slipway/core";
import { apply, type Schemas, update } from "@slipway/smd-merge/kubernetes";

/** An entry of `cases.json`. */
export interface Subject {
  name: string;
  schema: string;
  type: string;
  object: string;
  leaf: (string | number)[];
  value: JsonValue;
}

/** `live` and `request` are JSON text. */
export type Write = Readonly<{ live: string; request: string; manager: string; applies: boolean }>;

/** A write as a server meets it: both objects come as bytes, and the result leaves as bytes. */
export function fromBytesToBytes(write: Write, schemas: Schemas): () => Buffer {
  const live = Buffer.from(write.live);
  const request = Buffer.from(write.request);
  const perform = write.applies ? apply : update;
  const options = { schemas, manager: write.manager };
  const decode = (bytes: Buffer): JsonObject => JSON.parse(bytes.toString());
  return () => Buffer.from(JSON.stringify(perform(decode(live), decode(request), options)));
}

function withValue(object: JsonValue, path: (string | number)[], value: JsonValue): JsonValue {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const copy = (Array.isArray(object) ? [...object] : { ...(object as JsonObject) }) as JsonObject;
  copy[step] = withValue(copy[step] ?? null, rest, value);
  return copy;
}

/** The four timed writes to an object, each with the stored object that it meets. */
export function planWrites(
  schemas: Schemas,
  object: JsonObject,
  { leaf, value }: Subject,
): Record<string, Write> {
  const applied = (live: string, config: JsonValue, manager = "owner"): Write => {
    return { live, request: JSON.stringify(config), manager, applies: true };
  };
  // The request is the object as it was read, with its managedFields, as clients send it.
  const updated = (live: string, path: Subject["leaf"], to: JsonValue): Write => {
    const request = JSON.stringify(withValue(JSON.parse(live), path, to));
    return { live, request, manager: "controller", applies: false };
  };
  const resultOf = (write: Write): string => fromBytesToBytes(write, schemas)().toString();

  const blank = { apiVersion: object.apiVersion ?? null, kind: object.kind ?? null };
  const create = applied(JSON.stringify(blank), object);
  const created = resultOf(create);
  const labels = { ...blank, metadata: { labels: { bench: "x" } } };
  const labelled = resultOf(applied(created, labels, "labeler"));
  const shared = resultOf(updated(labelled, ["metadata", "annotations", "bench"], "x"));
  return {
    create,
    reapply: applied(created, object),
    applyLeaf: applied(shared, withValue(object, leaf, value)),
    updateLeaf: updated(shared, leaf, value),
  };
}
