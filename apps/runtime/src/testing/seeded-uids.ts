import { createHash } from "node:crypto";
import { textOf } from "../engine/body/body.js";
import type { UidSource } from "../engine/write/uids.js";
import type { Body } from "../engine/write/write-request.js";

/**
 * A uid follows from the seed, the object's name or prefix, and how many were drawn for that before.
 * So it does not depend on the order of concurrent writes to other objects.
 */
export function seededUids(seed: string): UidSource {
  const drawn = new Map<string, number>();
  return (storage, { namespace, name, body }) => {
    const subject = JSON.stringify([storage, namespace, name || nameIn(body)]);
    const count = (drawn.get(subject) ?? 0) + 1;
    drawn.set(subject, count);
    const hex = createHash("sha256").update(`${seed} ${subject} ${count}`).digest("hex");
    return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  };
}

/** Bodies in other encodings than JSON share one count. */
function nameIn(body: Body = ""): unknown {
  try {
    const { name, generateName } = JSON.parse(textOf(body)).metadata;
    return name || generateName;
  } catch {
    return "";
  }
}
