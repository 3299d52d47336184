import type { KubeObject } from "@slipway/client";
import { valueAt } from "../../conventions/value-at.js";
import { type Readiness, waiting } from "../../readiness/verdict.js";
import { textAt } from "../objects/fields.js";
import type { Item } from "../objects/member.js";
import type { Verdict } from "../report.js";
import { unlessDenied } from "../target/schema-sources.js";
import type { Attendant, AttendantContext } from "./types.js";

/**
 * The controller tries an unschedulable Reservation again when another changes. If the answer is the
 * same it writes nothing, so no field says that it has tried, and it is given this long instead.
 */
const RETRY_MS = 5000;

/** Tells a Reservation's final `Unschedulable` from one that the capacity controller is about to review. */
export class UnfitReservations implements Attendant {
  readonly #context: AttendantContext;
  /** When this pass changed each Reservation that it has begun to write, if it did. */
  readonly #edits = new Map<Item, Promise<number | undefined>>();

  constructor(context: AttendantContext) {
    this.#context = context;
  }

  /** An edit may free what another Reservation was refused for. */
  onWrite(item: Item, writing: Promise<Readonly<{ verdict: Verdict }>>): void {
    const time = writing.then(
      ({ verdict }) => (verdict.outcome === "changed" ? this.#context.clock.now() : undefined),
      () => undefined,
    );
    this.#edits.set(item, time);
  }

  /** Undefined if the refusal stands. */
  async reconsider(item: Item, reservation: KubeObject): Promise<Readiness | undefined> {
    if (await this.#predatesPool(reservation)) {
      return waiting("the capacity controller has not tried it against the changed pool yet");
    }
    const others = [...this.#edits].filter(([other]) => other !== item);
    const times = await Promise.all(others.map(([, time]) => time));
    const now = this.#context.clock.now();
    if (!times.some((time) => time !== undefined && now - time < RETRY_MS)) return undefined;
    return waiting("it does not fit yet, but another Reservation has just changed");
  }

  async #predatesPool(reservation: KubeObject): Promise<boolean> {
    const { catalog, cluster, signal } = this.#context;
    const judged = valueAt(reservation, "status", "poolGeneration");
    const pools = catalog.findPreferred("slipway.dev", "CapacityPool");
    if (judged === undefined || !pools) return false;
    const name = textAt(reservation, "spec", "pool");
    const pool = await cluster.get(pools, { namespace: "", name }, { signal }).catch(unlessDenied);
    return pool !== undefined && pool.metadata.generation !== judged;
  }
}
