import { isJsonObject, type JsonValue } from "@slipway/core";
import { Timeline } from "@slipway/rle-alloc";
import { valueAt } from "../../conventions/value-at.js";
import { CapacityError } from "../errors.js";
import type { CapacityPool, EncodedUse, Entry, PoolStatus } from "./kinds.js";
import { isTimestamp } from "./windows.js";

/** Format 2 adds past use. It also keeps away a controller that knows no policy, and would pass it. */
const LEDGER_VERSION = 2;
const VERSION_WITHOUT_POLICY = 1;

/** By Reservation uid, in the order in which they were booked. */
export type Ledger = Map<string, Entry>;

/** Throws rather than guess at a ledger that it cannot read: that could overbook. */
export function readLedger(pool: CapacityPool | undefined): Ledger {
  const ledger = pool?.status?.ledger;
  if (!pool || !ledger) return new Map();
  const subject = `The ledger of the pool ${pool.metadata.name}`;
  if (ledger.version > LEDGER_VERSION) {
    const versions = `has format ${ledger.version}, and this Slipway reads ${LEDGER_VERSION}`;
    throw new CapacityError("LEDGER_TOO_NEW", `${subject} ${versions}. Upgrade Slipway.`);
  }
  const { version, entries, past = {} } = ledger;
  const isKnown = version === LEDGER_VERSION || version === VERSION_WITHOUT_POLICY;
  if (!isKnown || !Array.isArray(entries) || !entries.every(isEntry) || !isEncodedUse(past)) {
    const advice = "Restore its status, or create the pool anew to have everything booked again.";
    throw new CapacityError("LEDGER_DAMAGED", `${subject} is damaged. ${advice}`);
  }
  return new Map(entries.map((entry) => [entry.uid, entry]));
}

export function storedLedger(
  { spec }: CapacityPool,
  ledger: Ledger,
  past: EncodedUse | undefined,
): PoolStatus["ledger"] {
  const entries = [...ledger.values()];
  if (!spec.policy) return { version: VERSION_WITHOUT_POLICY, entries };
  return { version: LEDGER_VERSION, entries, ...(past && { past }) };
}

/** What a part adds to the stored ledger, with its comma. */
export function bytesOf(part: Entry | readonly Entry[] | EncodedUse | undefined): number {
  return part ? Buffer.byteLength(JSON.stringify(part)) + 1 : 0;
}

function isEntry(entry: JsonValue): boolean {
  if (!isJsonObject(entry)) return false;
  const { uid, namespace, name, request, generation, resources, windows, since } = entry;
  return (
    [uid, namespace, name, request].every((field) => typeof field === "string") &&
    typeof generation === "number" &&
    isJsonObject(resources) &&
    (since === undefined || isTimestamp(since)) &&
    Array.isArray(windows) &&
    windows.length > 0 &&
    windows.every((window) => timeAt(window, "start") < timeAt(window, "end"))
  );
}

function isEncodedUse(past: EncodedUse): boolean {
  try {
    for (const text of Object.values(past)) Timeline.decode(text);
    return isJsonObject(past);
  } catch {
    return false;
  }
}

function timeAt(window: JsonValue, edge: string): number {
  const time = valueAt(window, edge);
  return isTimestamp(time) ? Date.parse(time) : Number.NaN;
}
