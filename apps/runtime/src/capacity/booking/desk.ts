import { timestamp } from "@slipway/client";
import type { Interval, Timeline } from "@slipway/rle-alloc";
import type { Entry, Refusal, ReservationSpec } from "../api/kinds.js";
import { bytesOf } from "../api/ledger.js";
import { MAX_LEDGER_BYTES } from "../api/limits.js";
import { type Account, Accounts } from "../policy/accounts.js";
import { limitsOf } from "../policy/limits.js";
import { countedWindows, type PastUse } from "../policy/past-use.js";
import type { Policy } from "../policy/policy.js";
import { explainRefusal } from "./explain.js";
import type { Request } from "./request.js";
import { breachBy, type Rules, type Situation, shortfallsOf } from "./situation.js";
import { SlotFinder } from "./slot-finder.js";
import { amountOf, bookedUse, type Supply } from "./supply.js";
import { remainder, toInterval, toWindow } from "./times.js";

/** A Reservation that wants a booking, or another than the one that it has. */
export type Applicant = Omit<Entry, "resources" | "windows" | "since"> &
  Readonly<{ spec: ReservationSpec; hasWaited: boolean }>;

export type Candidate = Readonly<{
  applicant: Applicant;
  request: Request;
  held: Entry | undefined;
}>;

type Books = Readonly<{
  supply: Supply;
  policy: Policy;
  entries: readonly Entry[];
  past: PastUse;
  now: number;
}>;

const LEDGER_FULL: Refusal = {
  reason: "LedgerFull",
  message:
    `The pool's ledger would pass its limit of ${MAX_LEDGER_BYTES / 2 ** 20} MiB. ` +
    "Wait for bookings to finish, delete some, or split the pool.",
};

/** A pool's use, its teams' accounts and the size of its ledger, as bookings are made. */
export class Desk {
  /** It includes maintenance. */
  readonly use: Timeline;
  readonly booked: Entry[] = [];
  readonly #books: Books;
  readonly #accounts: Accounts;
  /** Finds slots by capacity alone. */
  readonly #freeSlots: SlotFinder;
  /** Those of namespaces under no share are under `undefined`. */
  readonly #rules = new Map<Account | undefined, Rules>();
  #ledgerBytes: number;

  constructor(books: Books) {
    const { supply, policy, entries, past } = books;
    const { capacity } = supply;
    this.#books = books;
    this.use = bookedUse(entries).merge(supply.unavailable, "add");
    this.#freeSlots = new SlotFinder([(search) => this.use.earliestSlot({ ...search, capacity })]);
    this.#accounts = new Accounts(policy, entries, past);
    this.#ledgerBytes = bytesOf(entries) + bytesOf(past.encode());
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

  explain(candidate: Candidate): { refusal: Refusal; until: number } {
    const { request, held } = candidate;
    const situation = this.#situationOf(candidate);
    return this.#without(held, () => {
      if (findWindows(request, situation)) return { refusal: LEDGER_FULL, until: Infinity };
      return explainRefusal(request, situation);
    });
  }

  #book(candidate: Candidate): boolean {
    const { applicant, request, held } = candidate;
    const situation = this.#situationOf(candidate);
    const windows = this.#without(held, () => findWindows(request, situation));
    if (!windows) return false;
    const entry = entryOf(applicant, windows, situation.countedFrom);
    const ledgerBytes = this.#ledgerBytes + bytesOf(entry) - bytesOf(held);
    if (ledgerBytes > MAX_LEDGER_BYTES) return false;
    this.#ledgerBytes = ledgerBytes;
    this.#count("remove", held);
    if (held) this.#books.past.add(held, situation.now);
    for (const window of windows) this.use.add(window, request.demand);
    this.#accounts.count("add", entry, remainder(windows, situation.countedFrom));
    this.booked.push(entry);
    return true;
  }

  #situationOf({ applicant, held }: Candidate): Situation {
    const { supply, policy, now } = this.#books;
    const account = this.#accounts.of(applicant.namespace);
    const rules = this.#rules.get(account) ?? this.#rulesFor(account);
    this.#rules.set(account, rules);
    const hasBegun = held?.windows.some(({ start }) => Date.parse(start) < now);
    const countedFrom = hasBegun && policy.shares.length > 0 ? now : -Infinity;
    const replaces = held && {
      demand: amountOf(held),
      windows: remainder(held.windows.map(toInterval), now),
    };
    return { supply, use: this.use, freeSlots: this.#freeSlots, rules, countedFrom, replaces, now };
  }

  #rulesFor(account: Account | undefined): Rules {
    const { policy, now } = this.#books;
    const limits = limitsOf(policy, account, now);
    const finds = limits.map(({ earliest }) => earliest);
    const slots =
      limits.length > 0
        ? new SlotFinder([(search) => this.#freeSlots.earliest(search), ...finds])
        : this.#freeSlots;
    return { limits, slots, horizon: policy.horizon };
  }

  /** An edit does not compete with the booking that it would replace. */
  #without<Result>(entry: Entry | undefined, look: () => Result): Result {
    this.#count("remove", entry);
    const result = look();
    this.#count("add", entry);
    return result;
  }

  /** What an entry has held until now stays in its team's account. */
  #count(change: "add" | "remove", entry: Entry | undefined): void {
    if (!entry) return;
    if (change === "remove") {
      this.#freeSlots.forget();
      for (const { slots } of this.#rules.values()) slots.forget();
    }
    const amount = amountOf(entry);
    for (const window of entry.windows) this.use[change](toInterval(window), amount);
    this.#accounts.count(change, entry, remainder(countedWindows(entry), this.#books.now));
  }
}

function findWindows(request: Request, situation: Situation): readonly Interval[] | undefined {
  const { rules, now } = situation;
  const { windows } = request;
  if (!windows) {
    const deadline = Math.min(request.deadline, now + rules.horizon);
    const slot = rules.slots.earliest({ ...request, deadline });
    return slot && [slot];
  }
  const hasRoom = shortfallsOf(request, windows, situation).length === 0;
  return hasRoom && !breachBy(request, windows, situation) ? windows : undefined;
}

function entryOf(applicant: Applicant, windows: readonly Interval[], countedFrom: number): Entry {
  const { uid, generation, namespace, name, request, spec } = applicant;
  const { resources } = spec;
  const entry = { uid, generation, namespace, name, request, resources };
  const isPartlyPast = windows.some(({ start }) => start < countedFrom);
  return {
    ...entry,
    windows: windows.map(toWindow),
    ...(isPartlyPast && { since: timestamp(countedFrom) }),
  };
}
