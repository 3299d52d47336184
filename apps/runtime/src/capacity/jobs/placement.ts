// Room can be free in the sum and still be on no one Node: eight GPUs, one on each of eight Nodes, are
// of no use to a Pod that needs eight. This finds the unbooked Jobs that stand in a booked Pod's way.
import type { Amount } from "@slipway/rle-alloc";
import { excessOver, only } from "../booking/amounts.js";
import type { Verdict } from "./allot.js";
import { type GuardedPod, totalOf } from "./census.js";
import { isRunning } from "./job-state.js";
import type { Warning } from "./orders.js";

/** By Node: what it can allocate. */
export type Nodes = ReadonlyMap<string, Amount>;

/** The Pods of booked Jobs for which the scheduler has found no Node with enough of a guarded resource. */
export function blockedPods(verdicts: readonly Verdict[], pods: readonly GuardedPod[]) {
  const booked = new Set(verdicts.filter((it) => it.isBooked).map(uidOf));
  return pods.filter(({ job, state }) => state === "short" && booked.has(job));
}

/** The verdicts, with those Jobs suspended or held back that would keep a blocked Pod from a Node. */
export function makeWay(
  verdicts: readonly Verdict[],
  pods: readonly GuardedPod[],
  nodes: Nodes,
): readonly Verdict[] {
  const running = new Set(verdicts.filter(({ mayRun }) => mayRun).map(uidOf));
  const staying = pods.filter(({ job, state }) => state === "placed" && (!job || running.has(job)));
  const floor = new Floor(nodes, staying);
  // The verdicts are in order of precedence.
  const newestFirst = verdicts.filter((it) => it.mayRun && !it.isBooked).reverse();
  const ages = new Map(newestFirst.map((verdict, age) => [uidOf(verdict), age]));
  const placed = blockedPods(verdicts, pods).filter(({ demand }) => floor.place(demand, ages));
  if (placed.length === 0) return verdicts;

  // A Pod that waits for a Node, or one that is about to be created, would take the room first.
  const queuing = new Set(pods.filter(({ state }) => state === "short").map(({ job }) => job));
  const inTheWay = new Set(
    newestFirst.filter((verdict) => {
      const uid = uidOf(verdict);
      return floor.evicted.has(uid) || queuing.has(uid) || !isRunning(verdict.claim.job);
    }),
  );
  return verdicts.map((verdict) => {
    if (!inTheWay.has(verdict)) return verdict;
    const { claim } = verdict;
    return { claim, mayRun: false, ...(isRunning(claim.job) && { warning: NODE_NEEDED }) };
  });
}

const NODE_NEEDED: Warning = {
  reason: "NoUnbookedRoom",
  message:
    "Suspended, since it has no booking, and a Pod of a booked Job needs room on its Nodes. " +
    "It resumes once that Pod has a Node.",
};

type Tenant = Pick<GuardedPod, "demand" | "job">;

/** The Nodes with their Pods, as booked Pods are put on them. */
class Floor {
  /** The uids of the Jobs that had to go. */
  readonly evicted = new Set<string | undefined>();
  readonly #nodes = new Map<string | undefined, { allocatable: Amount; tenants: Tenant[] }>();

  constructor(nodes: Nodes, pods: readonly GuardedPod[]) {
    for (const [name, allocatable] of nodes) this.#nodes.set(name, { allocatable, tenants: [] });
    for (const pod of pods) this.#nodes.get(pod.node)?.tenants.push(pod);
  }

  /** Takes the Node whose room is held by the newest Jobs. False if none would have enough without them all. */
  place(demand: Amount, ages: Ages): boolean {
    let best: { tenants: Tenant[]; victims: Tenant[]; age: number } | undefined;
    for (const { allocatable, tenants } of this.#nodes.values()) {
      const victims = this.#victimsAmong(tenants, { demand, allocatable, ages });
      const age = ages.get(victims?.at(-1)?.job) ?? -1;
      if (victims && (!best || age < best.age)) best = { tenants, victims, age };
      if (best?.age === -1) break;
    }
    best?.tenants.push({ demand });
    for (const { job } of best?.victims ?? []) this.evicted.add(job);
    return best !== undefined;
  }

  /** Newest first. Undefined if the demand would not fit even without all that may go. */
  #victimsAmong(
    tenants: readonly Tenant[],
    { demand, allocatable, ages }: Readonly<{ demand: Amount; allocatable: Amount; ages: Ages }>,
  ): Tenant[] | undefined {
    const present = tenants.filter(({ job }) => !this.evicted.has(job));
    const movable = present.filter(({ job }) => ages.has(job));
    movable.sort((a, b) => (ages.get(a.job) ?? 0) - (ages.get(b.job) ?? 0));
    const total = totalOf([demand, ...present.map((tenant) => tenant.demand)]);
    let excess = excessOver(allocatable, only(total, Object.keys(demand)));
    const victims: Tenant[] = [];
    for (const tenant of movable) {
      if (!Object.keys(excess).some((name) => Object.hasOwn(tenant.demand, name))) continue;
      excess = excessOver(tenant.demand, excess);
      victims.push(tenant);
    }
    return Object.keys(excess).length === 0 ? victims : undefined;
  }
}

/** By the uid of each Job that may go: 0 for the newest. */
type Ages = ReadonlyMap<string | undefined, number>;

function uidOf({ claim }: Verdict): string | undefined {
  return claim.job.metadata.uid;
}
