// The record is a stored format: a ConfigMap with `data.version`, and one id a line in `data.objects`
// or, when that would be large, gzipped in `binaryData["objects.gz"]`. Version 2 adds `data.state`
// and, while a run holds it, `data.lock`. Both are JSON.
import { gunzipSync, gzipSync } from "node:zlib";
import { type KubeObject, keyOf, nameOf } from "@slipway/client";
import { type JsonObject, type JsonValue, SlipwayError } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { listAt, textAt } from "../objects/fields.js";
import type { Lock, RecordContent, RolloutState } from "./state.js";

const VERSION = 2;
const MAX_PLAIN_BYTES = 128 * 1024;
/** A ConfigMap holds 1 MiB. */
const MAX_PACKED_BYTES = 1000 * 1024;
const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;
const ID = /^[^/]*\/[^/]+\/[^/]*\/.+$/;
const STAGES = ["installing", "installed", "deleting", "deleted"];
/** Version 1 says only that the rollout has been applied. */
const STATE_OF_VERSION_1: RolloutState = { stage: "installed", revisions: [] };

export class RecordError extends SlipwayError<"RECORD_UNUSABLE"> {
  override readonly name = "RecordError";

  constructor(message: string) {
    super("RECORD_UNUSABLE", message);
  }
}

export function encodeRecord({ ids, state }: RecordContent, lock?: Lock): JsonObject {
  const data = {
    version: String(VERSION),
    state: JSON.stringify(state),
    ...(lock && { lock: JSON.stringify(lock) }),
  };
  const objects = `${[...ids].sort().join("\n")}\n`;
  if (Buffer.byteLength(objects) <= MAX_PLAIN_BYTES) return { data: { ...data, objects } };
  const packed = gzipSync(objects);
  if (packed.length > MAX_PACKED_BYTES) {
    throw new RecordError(`${ids.size} objects are too many for one record. Use several names.`);
  }
  return { data, binaryData: { "objects.gz": packed.toString("base64") } };
}

export function decodeRecord(record: KubeObject): { content: RecordContent; lock?: Lock } {
  const refuse = (why: string) => new RecordError(`The ConfigMap ${keyOf(nameOf(record))} ${why}.`);
  const version = textAt(record, "data", "version");
  if (/^\d+$/.test(version) && Number(version) > VERSION) {
    throw refuse(`is a record of version ${version}, which is newer than this Slipway. Upgrade it`);
  }
  const ids = listedIn(record)?.split("\n").filter(Boolean);
  const state = version === "1" ? STATE_OF_VERSION_1 : jsonAt(record, "state");
  if (!["1", "2"].includes(version) || !ids?.every((id) => ID.test(id)) || !isState(state)) {
    throw refuse("is not a rollout's record, or is damaged. Delete it, or use another --name");
  }
  // A lock that cannot be read has no holder who could renew it.
  const lock = jsonAt(record, "lock");
  return {
    content: { ids: new Set(ids), state },
    ...(textAt(lock, "id") !== "" && { lock: lock as Lock }),
  };
}

function jsonAt(record: KubeObject, key: string): JsonValue | undefined {
  try {
    return JSON.parse(textAt(record, "data", key));
  } catch {
    return undefined;
  }
}

function isState(value: unknown): value is RolloutState {
  const state = value as JsonValue;
  const isEntry = (entry: JsonValue) =>
    ["revision", "parts"].every((it) => Number.isSafeInteger(valueAt(entry, it)));
  return (
    STAGES.includes(textAt(state, "stage")) &&
    Array.isArray(valueAt(state, "revisions")) &&
    listAt(state, "revisions").every(isEntry)
  );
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
