import { type KubeObject, valueAt } from "../../cluster/object.js";
import { type Readiness, waiting } from "../../kinds/readiness/verdict.js";
import { textAt } from "../objects/fields.js";
import type { Item } from "../objects/member.js";
import type { Run } from "../run.js";
import { unlessDenied } from "../target/schema-sources.js";
import type { Converged } from "../write/converge.js";

/** Nothing in a refusal says which bookings it has seen, so the controller gets this long. */
const RETRY_MS = 5000;

/** Tells a Reservation's last refusal from one that the capacity controller is about to review. */
export class Refusals {
  readonly #run: Run;
  /** When this pass changed each Reservation that it has begun to write, if it did. */
  readonly #edits = new Map<Item, Promise<number | undefined>>();

  constructor(run: Run) {
    this.#run = run;
  }

  /** An edit may free what another Reservation was refused for. */
  noteWrite(item: Item, writing: Promise<Converged>): void {
    const time = writing.then(
      ({ verdict }) => (verdict.outcome === "changed" ? this.#run.clock.now() : undefined),
      () => undefined,
    );
    this.#edits.set(item, time);
  }

  /** Undefined if the refusal stands. */
  async pendingReview(item: Item, reservation: KubeObject): Promise<Readiness | undefined> {
    if (await this.#predatesPool(reservation)) {
      return waiting("the capacity controller has not tried it against the changed pool yet");
    }
    const others = [...this.#edits].filter(([other]) => other !== item);
    const times = await Promise.all(others.map(([, time]) => time));
    const now = this.#run.clock.now();
    if (!times.some((time) => time !== undefined && now - time < RETRY_MS)) return undefined;
    return waiting("it does not fit yet, but another Reservation has just changed");
  }

  async #predatesPool(reservation: KubeObject): Promise<boolean> {
    const { catalog, cluster, signal } = this.#run;
    const judged = valueAt(reservation, "status", "poolGeneration");
    const pools = catalog.findPreferred("slipway.dev", "CapacityPool");
    if (judged === undefined || !pools) return false;
    const name = textAt(reservation, "spec", "pool");
    const pool = await cluster.get(pools, { namespace: "", name }, { signal }).catch(unlessDenied);
    return pool !== undefined && pool.metadata.generation !== judged;
  }
}
