import { type Interval, Timeline } from "@slipway/rle-alloc";
import type { EncodedUse, Entry } from "../api/kinds.js";
import { only } from "../booking/amounts.js";
import { amountOf } from "../booking/supply.js";
import { remainder, toInterval } from "../booking/times.js";
import type { Policy } from "./policy.js";

/** The windows with which an entry counts toward a share. What came before an edit is past use. */
export function countedWindows({ windows, since }: Entry): Interval[] {
  return remainder(windows.map(toInterval), since ? Date.parse(since) : -Infinity);
}

/** What each namespace held under bookings that have left the ledger, or have been edited. */
export class PastUse {
  readonly #byNamespace = new Map<string, Timeline>();

  constructor(encoded: EncodedUse = {}) {
    for (const [namespace, text] of Object.entries(encoded)) {
      this.#byNamespace.set(namespace, Timeline.decode(text));
    }
  }

  get namespaces(): Iterable<string> {
    return this.#byNamespace.keys();
  }

  of(namespace: string): Timeline {
    return this.#byNamespace.get(namespace) ?? new Timeline();
  }

  /** Takes in what an entry has held until now. */
  add(entry: Entry, now: number): void {
    const use = this.of(entry.namespace);
    for (const { start, end } of countedWindows(entry)) {
      if (start < now) use.add({ start, end: Math.min(end, now) }, amountOf(entry));
    }
    this.#byNamespace.set(entry.namespace, use);
  }

  /** Drops what no share can need. It keeps every namespace, so that teams can be regrouped. */
  trim({ shares }: Policy, now: number): void {
    const start = now - Math.max(0, ...shares.map(({ window }) => window));
    const averaged = shares.flatMap(({ average }) => Object.keys(average));
    for (const [namespace, use] of this.#byNamespace) {
      this.#byNamespace.set(namespace, narrowed(use.range({ start, end: Infinity }), averaged));
    }
  }

  encode(): EncodedUse | undefined {
    const used = [...this.#byNamespace].filter(([, use]) => !use.isEmpty);
    if (used.length === 0) return undefined;
    return Object.fromEntries(used.map(([namespace, use]) => [namespace, use.encode()]));
  }
}

/** A timeline of these resources alone. */
export function narrowed(use: Timeline, names: readonly string[]): Timeline {
  return new Timeline(use.steps().map(({ at, amount }) => ({ at, amount: only(amount, names) })));
}
