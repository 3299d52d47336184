import { timestamp } from "@slipway/client";
import type { Interval } from "@slipway/rle-alloc";
import type { Entry, PoolSpec, Refusal, ReservationSpec } from "../api/kinds.js";
import { bytesOf } from "../api/ledger.js";
import { MAX_LEDGER_BYTES } from "../api/limits.js";
import { openWindow } from "../api/windows.js";
import { SpecError } from "../errors.js";
import { explainOvercommit, explainShortage, type Situation } from "./explain.js";
import { type Request, readRequest } from "./request.js";
import { SlotFinder } from "./slot-finder.js";
import { amountOf, bookedUse, readSupply, type Supply } from "./supply.js";
import { remainder, toInterval, toWindow, wholeSeconds } from "./times.js";

/** A Reservation that wants a booking, or another than the one that it has. */
export type Applicant = Omit<Entry, "resources" | "windows"> &
  Readonly<{ spec: ReservationSpec; hasWaited: boolean }>;

export type BookingTask = Readonly<{
  spec: PoolSpec;
  entries: readonly Entry[];
  /** Oldest first. */
  applicants: readonly Applicant[];
  now: number;
}>;

export type BookingResult = Readonly<{
  /** In the order booked. Each replaces any entry with its uid. */
  booked: Entry[];
  refused: [uid: string, refusal: Refusal][];
  /** What is wrong with the pool's spec. Nothing is booked until it is mended. */
  problem?: string;
  overcommit?: string;
  /** When the passing of time may change a refusal or the overcommit, in epoch ms, or infinity. */
  validUntil: number;
}>;

type Candidate = Readonly<{ applicant: Applicant; request: Request; held: Entry | undefined }>;

const LEDGER_FULL: Refusal = {
  reason: "LedgerFull",
  message:
    `The pool's ledger would pass its limit of ${MAX_LEDGER_BYTES / 2 ** 20} MiB. ` +
    "Wait for bookings to finish, delete some, or split the pool.",
};

/** Answers each applicant. What is booked already is never moved, except by its own edit. */
export async function book(task: BookingTask): Promise<BookingResult> {
  let supply: Supply;
  try {
    supply = readSupply(task.spec);
  } catch (error) {
    return refuseAll(task.applicants, refusalFrom(error).message);
  }
  const now = wholeSeconds(task.now);
  const desk = new Desk(supply, task.entries, now);
  const entries = new Map(task.entries.map((entry) => [entry.uid, entry]));
  const refused: BookingResult["refused"] = [];
  const candidates: Candidate[] = [];
  for (const applicant of task.applicants) {
    const { uid, spec, hasWaited } = applicant;
    const held = entries.get(uid);
    const open = held && openWindow(held.windows, timestamp(now));
    const circumstances = { supply, now, hasWaited, openSince: open && Date.parse(open.start) };
    try {
      candidates.push({ applicant, held, request: await readRequest(spec, circumstances) });
    } catch (error) {
      refused.push([uid, refusalFrom(error)]);
    }
  }

  const unplaced = desk.serve(candidates);
  const overcommit = explainOvercommit(desk.situation);
  let validUntil = overcommit?.until ?? Infinity;
  // Only now, so that no refusal suggests a start that a later applicant has taken.
  for (const candidate of unplaced) {
    const { refusal, until } = desk.explain(candidate);
    refused.push([candidate.applicant.uid, refusal]);
    validUntil = Math.min(validUntil, until);
  }
  return { booked: desk.booked, refused, overcommit: overcommit?.message, validUntil };
}

/** A pool's use and the size of its ledger, as bookings are made. */
class Desk {
  readonly situation: Situation;
  readonly booked: Entry[] = [];
  #ledgerBytes: number;

  constructor(supply: Supply, entries: readonly Entry[], now: number) {
    const use = bookedUse(entries).merge(supply.unavailable, "add");
    this.situation = { supply, use, slots: new SlotFinder(use, supply.capacity), now };
    this.#ledgerBytes = Buffer.byteLength(JSON.stringify(entries));
  }

  /** Books in the order given, and returns those that are left. */
  serve(candidates: readonly Candidate[]): readonly Candidate[] {
    for (let waiting = candidates; ; ) {
      // An edit may free capacity. Then newcomers wait a round, for older requests to have it first.
      let hasSwapped = false;
      waiting = waiting.filter((candidate) => {
        if ((hasSwapped && !candidate.held) || !this.#book(candidate)) return true;
        hasSwapped ||= candidate.held !== undefined;
        return false;
      });
      if (!hasSwapped) return waiting;
    }
  }

  explain({ request, held }: Candidate): { refusal: Refusal; until: number } {
    return this.#without(held, () => {
      if (this.#find(request)) return { refusal: LEDGER_FULL, until: Infinity };
      const { message, until } = explainShortage(request, this.situation);
      return { refusal: { reason: "InsufficientCapacity", message }, until };
    });
  }

  #book({ applicant, request, held }: Candidate): boolean {
    const windows = this.#without(held, () => this.#find(request));
    if (!windows) return false;
    const entry = entryOf(applicant, windows);
    const ledgerBytes = this.#ledgerBytes + bytesOf(entry) - bytesOf(held);
    if (ledgerBytes > MAX_LEDGER_BYTES) return false;
    this.#ledgerBytes = ledgerBytes;
    this.#count("remove", held);
    for (const window of windows) this.situation.use.add(window, request.demand);
    this.booked.push(entry);
    return true;
  }

  #find(request: Request): readonly Interval[] | undefined {
    const { use, supply, slots, now } = this.situation;
    const { windows, demand } = request;
    if (!windows) {
      const slot = slots.earliest(request);
      return slot && [slot];
    }
    const query = { demand, capacity: supply.capacity };
    return use.shortfalls(remainder(windows, now), query).length === 0 ? windows : undefined;
  }

  /** An edit does not compete with the booking that it would replace. */
  #without<Result>(entry: Entry | undefined, look: () => Result): Result {
    this.#count("remove", entry);
    const result = look();
    this.#count("add", entry);
    return result;
  }

  #count(change: "add" | "remove", entry: Entry | undefined): void {
    if (!entry) return;
    if (change === "remove") this.situation.slots.forget();
    const amount = amountOf(entry);
    for (const window of entry.windows) this.situation.use[change](toInterval(window), amount);
  }
}

function entryOf(applicant: Applicant, windows: readonly Interval[]): Entry {
  const { uid, generation, namespace, name, request, spec } = applicant;
  const { resources } = spec;
  return { uid, generation, namespace, name, request, resources, windows: windows.map(toWindow) };
}

function refusalFrom(error: unknown): Refusal {
  if (error instanceof SpecError) return { reason: error.code, message: error.message };
  throw error;
}

function refuseAll(applicants: readonly Applicant[], problem: string): BookingResult {
  const message = `The pool cannot be used until it is mended. Its ${problem}`;
  const refusal: Refusal = { reason: "PoolNotReady", message };
  const refused = applicants.map(({ uid }): [string, Refusal] => [uid, refusal]);
  return { booked: [], refused, problem, validUntil: Infinity };
}
