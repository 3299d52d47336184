import { randomUUID } from "node:crypto";
import { sharedBytes } from "../pool/shared-bytes.js";

/** Objects as tasks name them. The bytes are shared, not copied, and read only on a cache miss. */
export type Snapshot = Readonly<{ id: string; bytes: Uint8Array }>;

const MAX_CACHED = 64;

export function snapshotOf(objects: readonly Readonly<{ json: string }>[]): Snapshot {
  return { id: randomUUID(), bytes: sharedBytes(`[${objects.map(({ json }) => json).join()}]`) };
}

/** Builds something from a snapshot's objects, once in each worker. */
export function snapshotReader<Item, Result>(build: (objects: Item[]) => Result) {
  const results = new Map<string, Result>();
  return ({ id, bytes }: Snapshot): Result => {
    if (!results.has(id)) {
      if (results.size === MAX_CACHED) results.clear();
      results.set(id, build(JSON.parse(new TextDecoder().decode(bytes))));
    }
    return results.get(id) as Result;
  };
}
