import type { Clock } from "@slipway/core";
import { HistoricalFifo } from "@slipway/fifo";
import type { Obstacle } from "./judge.js";
import type { Resident } from "./resident.js";

type Waiter = Readonly<{ key: string; priority: number }>;

/** Unschedulable Pods that ask for the same, oldest first. Whatever fails for one fails for all. */
type Cohort = {
  readonly shape: string;
  readonly members: Map<string, Waiter>;
  /** As `namespace/name`. */
  readonly claims: readonly string[];
  obstacle: Obstacle;
};

/**
 * The Pods that have no Node: a queue of those that are worth an attempt, and the cohorts of those
 * that have failed one. A change wakes only the first of a cohort, and the next follows if that one
 * gets a Node. So room for one Pod costs two attempts, however many wait for it.
 */
export class WaitingPods {
  /** By priority. None is empty. */
  readonly #queues = new Map<number, HistoricalFifo<string, Waiter>>();
  readonly #cohorts = new Map<string, Cohort>();
  readonly #cohortOf = new Map<string, Cohort>();
  readonly #clock: Clock;
  readonly #onQueued: () => void;

  constructor(clock: Clock, onQueued: () => void) {
    this.#clock = clock;
    this.#onQueued = onQueued;
  }

  /** A Pod that is queued already keeps its place. */
  queue({ key, priority }: Waiter): void {
    const queue = this.#queues.get(priority) ?? this.#newQueue();
    this.#queues.set(priority, queue);
    queue.add({ key, priority });
    this.#onQueued();
  }

  /** The key of the Pod that has waited longest among those of the highest priority. */
  pop(): string | undefined {
    const priority = Math.max(...this.#queues.keys());
    const queue = this.#queues.get(priority);
    const waiter = queue?.tryPop();
    if (queue?.size === 0) this.#queues.delete(priority);
    return waiter?.key;
  }

  /** For a Pod that has a Node now, or needs none any more. */
  remove({ key, priority }: Waiter): void {
    const queue = this.#queues.get(priority);
    if (queue?.delete(key) && queue.size === 0) this.#queues.delete(priority);
    this.#leaveCohort(key);
  }

  park(resident: Resident, obstacle: Obstacle): void {
    const { key, priority, namespace } = resident;
    const shape = shapeOf(resident, obstacle);
    if (this.#cohortOf.get(key)?.shape !== shape) this.#leaveCohort(key);
    const claims = resident.claims.map((name) => `${namespace}/${name}`);
    const cohort = this.#cohorts.get(shape) ?? { shape, members: new Map(), claims, obstacle };
    // The others must say the new reason too.
    if (cohort.obstacle.message !== obstacle.message) {
      for (const member of cohort.members.values()) if (member.key !== key) this.queue(member);
    }
    cohort.obstacle = obstacle;
    cohort.members.set(key, { key, priority });
    this.#cohorts.set(shape, cohort);
    this.#cohortOf.set(key, cohort);
  }

  /** Queues the first Pod of each cohort that a change could help. */
  wake(couldHelp: (cohort: Readonly<Pick<Cohort, "obstacle" | "claims">>) => boolean): void {
    for (const cohort of this.#cohorts.values()) if (couldHelp(cohort)) this.#queueFirstOf(cohort);
  }

  #leaveCohort(key: string): void {
    const cohort = this.#cohortOf.get(key);
    if (!cohort) return;
    this.#cohortOf.delete(key);
    cohort.members.delete(key);
    if (cohort.members.size === 0) this.#cohorts.delete(cohort.shape);
    this.#queueFirstOf(cohort);
  }

  #queueFirstOf({ members }: Cohort): void {
    const [first] = members.values();
    if (first) this.queue(first);
  }

  #newQueue(): HistoricalFifo<string, Waiter> {
    const options = { clock: this.#clock, lingerMs: 0, copy: (waiter: Waiter) => waiter };
    return new HistoricalFifo({ ...options, keyOf: ({ key }) => key });
  }
}

/** All that the scheduler reads of a Pod, as text. */
function shapeOf(resident: Resident, { rules }: Obstacle): string {
  const { key, namespace, priority, demand, claims, nominatedNodeName, pod } = resident;
  if (nominatedNodeName) return key;
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints } = pod.spec;
  return JSON.stringify([
    [namespace, priority, pod.spec.preemptionPolicy, claims, pod.spec.resourceClaims],
    [[...demand.amounts].join(), demand.hostPorts],
    [nodeSelector, affinity, tolerations, topologySpreadConstraints],
    // Labels often differ from Pod to Pod, and matter only to rules about other Pods.
    rules.length > 0 && pod.metadata.labels,
  ]);
}
