import { hasReason, type KubeObject, nameOf, timestamp } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import type { Amount } from "@slipway/rle-alloc";
import { inParallel } from "../../pool/in-parallel.js";
import { POOLS } from "../api/kinds.js";
import { hasOpenWindow } from "../api/reservation.js";
import { allot, type Claim, type Verdict } from "../jobs/allot.js";
import { totalOf, unguardedIn } from "../jobs/census.js";
import { jobDemand } from "../jobs/demand.js";
import { hasEnded, isRunning, wantsRoom } from "../jobs/job-state.js";
import { orderFor } from "../jobs/orders.js";
import { blockedPods, makeWay } from "../jobs/placement.js";
import { roomIn } from "../jobs/room.js";
import type { JobIndex } from "./job-index.js";
import type { JobWriter } from "./job-writer.js";
import type { NodeReader } from "./node-reader.js";
import type { PodWatcher } from "./pod-watcher.js";

/** No Job has this key, since theirs have a namespace. */
export const GUARD_KEY = "guard";

const CALLS_AT_ONCE = 16;

/** By each Job that could not be written: the error. */
type Failures = Map<KubeObject, unknown>;

export type GuardOptions = Pick<SetupContext, "cache" | "clock" | "enqueue"> &
  Readonly<{ index: JobIndex; writer: JobWriter; pods: PodWatcher; nodes: NodeReader }>;

/** Decides on all the Jobs that ask for guarded resources at once, since they compete. */
export class Guard {
  readonly #options: GuardOptions;
  /** The guarded resources, as the Jobs were last queued for them. */
  #resources: readonly string[] = [];
  /** By the key of each Job that has not ended: its place in the order in which they came. */
  readonly #arrivals = new Map<string, number>();
  #arrived = 0;
  /** Each pass looks at every Job, and few have changed. */
  #demands = new WeakMap<KubeObject, Amount>();

  constructor(options: GuardOptions) {
    this.#options = options;
    const { cache, enqueue, pods } = options;
    cache(Job).subscribe(({ key, current }) => {
      if (!current || hasEnded(current)) this.#arrivals.delete(key);
      else if (!this.#arrivals.has(key)) this.#arrivals.set(key, this.#arrived++);
    });
    cache(POOLS).subscribe(() => {
      if (pods.guarded !== this.#resources) this.#guardAnew(pods.guarded);
      this.#wake();
    });
    pods.subscribe(() => enqueue(GUARD_KEY));
  }

  /** Notes that a Job or its Reservations have changed, and says whether it is the guard's to decide on. */
  consider(key: string): boolean {
    this.#wake();
    return this.#claimOf(key, timestamp(this.#options.clock.now())) !== undefined;
  }

  /** Gives the time at which the room next changes, if nothing else happens. */
  async reconcile(): Promise<number> {
    const { cache, clock, pods } = this.#options;
    const now = clock.now();
    const time = timestamp(now);
    const room = roomIn(cache(POOLS).values(), now);
    const claims = [...this.#arrivals.keys()].flatMap((key) => this.#claimOf(key, time) ?? []);
    const unguarded = pods.census && totalOf(unguardedIn(pods.census).values());
    const verdicts = await this.#makeWay(allot(claims, room, unguarded));

    // Room is given up before it is given. But a Job that cannot be written must not hold up the rest.
    const failures: Failures = new Map();
    await this.#enforce(
      verdicts.filter(({ mayRun }) => !mayRun),
      failures,
    );
    const isStale = [...failures.values()].some((error) => hasReason(error, "Conflict"));
    if (!isStale)
      await this.#enforce(
        verdicts.filter(({ mayRun }) => mayRun),
        failures,
      );
    // Only now, since thousands of Events would keep a booked Job waiting.
    await this.#explain(verdicts.filter(({ claim }) => !failures.has(claim.job)));
    if (failures.size > 0) throw [...failures.values()][0];
    return room.until;
  }

  async #makeWay(verdicts: readonly Verdict[]): Promise<readonly Verdict[]> {
    const pods = [...(this.#options.pods.census?.pods.values() ?? [])];
    if (blockedPods(verdicts, pods).length === 0) return verdicts;
    return makeWay(verdicts, pods, await this.#options.nodes.read());
  }

  #wake(): void {
    if (this.#resources.length > 0) this.#options.enqueue(GUARD_KEY);
  }

  /** Any Job may pass from the gate to the guard, or back. */
  #guardAnew(resources: readonly string[]): void {
    this.#resources = resources;
    this.#demands = new WeakMap();
    for (const key of this.#arrivals.keys()) this.#options.enqueue(key);
  }

  #claimOf(key: string, time: string): Claim | undefined {
    const { cache, index } = this.#options;
    const job: KubeObject | undefined = cache(Job).get(key);
    const arrival = this.#arrivals.get(key);
    if (!job || arrival === undefined || job.metadata.deletionTimestamp) return undefined;
    const demand = this.#demands.get(job) ?? jobDemand(job, this.#resources);
    this.#demands.set(job, demand);
    if (Object.keys(demand).length === 0) return undefined;
    const reservations = index.selecting(nameOf(job));
    if (reservations.length === 0 && !wantsRoom(job)) return undefined;
    const open = reservations.filter((it) => hasOpenWindow(it, time));
    return { job, demand, reservations, open, arrival };
  }

  async #enforce(verdicts: readonly Verdict[], failures: Failures): Promise<void> {
    const orders = verdicts.flatMap((verdict) => {
      const { job, reservations } = verdict.claim;
      const order = orderFor(job, reservations, verdict);
      return order ? [{ job, order }] : [];
    });
    const { writer } = this.#options;
    await inParallel(
      orders,
      ({ job, order }) =>
        writer.carryOut(job, order).catch((error) => void failures.set(job, error)),
      CALLS_AT_ONCE,
    );
  }

  async #explain(verdicts: readonly Verdict[]): Promise<void> {
    const { writer } = this.#options;
    async function explain({ claim: { job }, warning }: Verdict): Promise<void> {
      // Suspending a Job raises its generation, and each time that it has to wait gets one Event.
      const generation = (job.metadata.generation ?? 0) + Number(isRunning(job));
      if (warning) await writer.warnOnce(job, warning, String(generation));
    }
    await inParallel(verdicts, explain, CALLS_AT_ONCE);
  }
}
