// The record is a stored format. Version 1 is a ConfigMap with `data.version` and one id a line,
// in `data.objects` or, when that would be large, gzipped in `binaryData["objects.gz"]`.
import { gunzipSync, gzipSync } from "node:zlib";
import { type JsonObject, SlipwayError } from "@slipway/core";
import { type KubeObject, keyOf, nameOf, valueAt } from "../../cluster/object.js";
import { textAt } from "../objects/fields.js";

const VERSION = 1;
const MAX_PLAIN_BYTES = 128 * 1024;
/** A ConfigMap holds 1 MiB. */
const MAX_PACKED_BYTES = 1000 * 1024;
const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;
const ID = /^[^/]*\/[^/]+\/[^/]*\/.+$/;

export class RecordError extends SlipwayError<"RECORD_UNUSABLE"> {
  override readonly name = "RecordError";

  constructor(message: string) {
    super("RECORD_UNUSABLE", message);
  }
}

export function encodeRecord(ids: ReadonlySet<string>): JsonObject {
  const version = String(VERSION);
  const objects = `${[...ids].sort().join("\n")}\n`;
  if (Buffer.byteLength(objects) <= MAX_PLAIN_BYTES) return { data: { version, objects } };
  const packed = gzipSync(objects);
  if (packed.length > MAX_PACKED_BYTES) {
    throw new RecordError(`${ids.size} objects are too many for one record. Use several names.`);
  }
  return { data: { version }, binaryData: { "objects.gz": packed.toString("base64") } };
}

export function decodeRecord(record: KubeObject): Set<string> {
  const refuse = (why: string) => new RecordError(`The ConfigMap ${keyOf(nameOf(record))} ${why}.`);
  const version = textAt(record, "data", "version");
  if (/^\d+$/.test(version) && Number(version) > VERSION) {
    throw refuse(`is a record of version ${version}, which is newer than this Slipway. Upgrade it`);
  }
  const ids = listedIn(record)?.split("\n").filter(Boolean);
  if (version !== String(VERSION) || !ids?.every((id) => ID.test(id))) {
    throw refuse("is not a rollout's record, or is damaged. Delete it, or use another --name");
  }
  return new Set(ids);
}

function listedIn(record: KubeObject): string | undefined {
  const plain = valueAt(record, "data", "objects");
  if (typeof plain === "string") return plain;
  try {
    const packed = Buffer.from(textAt(record, "binaryData", "objects.gz"), "base64");
    return gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
  } catch {
    return undefined;
  }
}
