import type { KubeObject } from "@slipway/client";
import type { StoredObject } from "../stored-object.js";

/** More than the writes of a few commits, which is how far a reply and its event can be apart. */
const REMEMBERED = 1024;

/**
 * Parses for callers that never change an object and never look at its managed fields, which are
 * half of a Pod. A write's reply and its watch event are then one object, which is frozen to say so.
 */
export function sharedParser(): (stored: StoredObject) => KubeObject {
  const sources: (StoredObject | undefined)[] = Array(REMEMBERED).fill(undefined);
  const objects: (KubeObject | undefined)[] = Array(REMEMBERED).fill(undefined);
  return (stored) => {
    const slot = stored.revision % REMEMBERED;
    if (sources[slot] !== stored) {
      const object: KubeObject = JSON.parse(stored.json);
      if (object.metadata.managedFields) object.metadata.managedFields = undefined;
      sources[slot] = stored;
      objects[slot] = Object.freeze(object);
    }
    return objects[slot] as KubeObject;
  };
}
