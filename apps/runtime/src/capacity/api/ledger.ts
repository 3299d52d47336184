import { isJsonObject, type JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { CapacityError } from "../errors.js";
import type { CapacityPool, Entry, PoolStatus } from "./kinds.js";
import { isTimestamp } from "./windows.js";

const LEDGER_VERSION = 1;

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
  const { version, entries } = ledger;
  if (version !== LEDGER_VERSION || !Array.isArray(entries) || !entries.every(isEntry)) {
    const advice = "Restore its status, or create the pool anew to have everything booked again.";
    throw new CapacityError("LEDGER_DAMAGED", `${subject} is damaged. ${advice}`);
  }
  return new Map(entries.map((entry) => [entry.uid, entry]));
}

export function storedLedger(ledger: Ledger): PoolStatus["ledger"] {
  return { version: LEDGER_VERSION, entries: [...ledger.values()] };
}

/** What an entry adds to the stored ledger, with its comma. */
export function bytesOf(entry: Entry | undefined): number {
  return entry ? Buffer.byteLength(JSON.stringify(entry)) + 1 : 0;
}

function isEntry(entry: JsonValue): boolean {
  if (!isJsonObject(entry)) return false;
  const { uid, namespace, name, request, generation, resources, windows } = entry;
  return (
    [uid, namespace, name, request].every((field) => typeof field === "string") &&
    typeof generation === "number" &&
    isJsonObject(resources) &&
    Array.isArray(windows) &&
    windows.length > 0 &&
    windows.every((window) => timeAt(window, "start") < timeAt(window, "end"))
  );
}

function timeAt(window: JsonValue, edge: string): number {
  const time = valueAt(window, edge);
  return isTimestamp(time) ? Date.parse(time) : Number.NaN;
}
