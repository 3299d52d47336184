// Pods are judged one at a time, and each verdict is assumed at once. Its writes then run beside
// those of others. If one fails, the assumption is taken back and the Pod is judged again.
import { Pod } from "@slipway/client/kinds";
import type { Cached, SetupContext } from "@slipway/controller";
import type { Decision } from "../shared/actions.js";
import { EventQueue } from "../shared/event-queue.js";
import { type Performer, perform, StaleDecision } from "../shared/perform.js";
import { isTerminal, type LivePod } from "../shared/pods.js";
import { judge, type World } from "./judge.js";
import { isAsBefore, NO_SEAT, type Resident, residentOf, type Seat } from "./resident.js";
import { WaitingPods } from "./waiting.js";
import { followWorld } from "./world.js";
import { SCHEDULER_NAME, writesFor } from "./writes.js";

/** The key under which the queue is worked off. Every other key is a Pod's, and has a slash. */
const QUEUE = "queue";
/** How many Pods are judged before other work gets a turn. */
const BATCH = 64;
const AWAITS_VOLUMES = { message: "", lacksRoom: false, rules: [] };

/** A verdict whose writes are not done. Until they are, its Pod is not judged again. */
type PendingWrites = {
  readonly uid: string;
  readonly writes: Decision;
  readonly victims: readonly Resident[];
  /** Something has changed meanwhile that calls for a new verdict. */
  isStale: boolean;
};

export class Scheduler {
  readonly #context: SetupContext;
  readonly #pods: Cached<LivePod>;
  readonly #waiting: WaitingPods;
  readonly #world: World;
  readonly #performer: Performer;
  readonly #pendingWrites = new Map<string, PendingWrites>();
  #turn = 0;

  constructor(context: SetupContext) {
    const { cache, cluster, clock, enqueue } = context;
    const events = new EventQueue(context, SCHEDULER_NAME);
    this.#context = context;
    this.#performer = { cluster, events, fieldManager: "kube-scheduler" };
    this.#waiting = new WaitingPods(clock, () => enqueue(QUEUE));
    this.#world = followWorld(cache, this.#waiting);
    this.#pods = cache(Pod);
    this.#pods.subscribe(({ key }) => this.#observe(key));
  }

  async reconcile(key: string): Promise<void> {
    if (key === QUEUE) return this.#judgeBatch();
    // With no writes pending, this is the retry of some that failed.
    const pending = this.#pendingWrites.get(key) ?? this.#judge(key);
    if (!pending) return;
    try {
      await perform(pending.writes, this.#performer);
    } catch (error) {
      this.#takeBack(key, pending);
      if (!(error instanceof StaleDecision)) throw error;
      pending.isStale = true;
    } finally {
      this.#finish(key, pending);
    }
  }

  /** The Pod then waits for its retry alone, or the room that it gives back would wake it. */
  #takeBack(key: string, { uid }: PendingWrites): void {
    const resident = this.#world.fleet.resident(key);
    if (resident?.pod.metadata.uid !== uid || resident.pod.spec.nodeName) return;
    this.#waiting.remove(resident);
    this.#reseat(resident, storedSeat(resident.pod));
  }

  #finish(key: string, { victims, isStale }: PendingWrites): void {
    this.#pendingWrites.delete(key);
    // The cache shows these writes before its watch tells of them.
    for (const written of [key, ...victims.map((it) => it.key)]) this.#observe(written);
    const resident = isStale && this.#world.fleet.resident(key);
    if (resident && !resident.nodeName) this.#waiting.queue(resident);
  }

  #judgeBatch(): void {
    for (let judged = 0; judged < BATCH; judged++) {
      const key = this.#waiting.pop();
      if (key === undefined) return;
      const pending = this.#pendingWrites.get(key);
      if (pending) pending.isStale = true;
      else if (this.#judge(key)) this.#context.enqueue(key);
    }
    this.#context.enqueue(QUEUE);
  }

  /** Undefined if there is nothing to write. */
  #judge(key: string): PendingWrites | undefined {
    const resident = this.#world.fleet.resident(key);
    if (!resident || resident.nodeName) return undefined;
    const verdict = judge(resident, this.#world, this.#turn++);
    const nominate = (nominatedNodeName: string) =>
      this.#reseat(resident, { ...NO_SEAT, nominatedNodeName });
    if (verdict.outcome === "bind") {
      this.#reseat(resident, { ...NO_SEAT, nodeName: verdict.nodeName });
    } else if (verdict.outcome === "await-volumes") {
      this.#waiting.park(nominate(verdict.nodeName), AWAITS_VOLUMES);
    } else {
      this.#waiting.park(nominate(verdict.nominatedNodeName), verdict.obstacle);
    }

    const writes = writesFor(resident, verdict, this.#context.clock.now());
    if (writes.actions.flat().length === 0) return undefined;
    const victims = "victims" in verdict ? verdict.victims : [];
    const pending = { uid: resident.pod.metadata.uid, writes, victims, isStale: false };
    this.#pendingWrites.set(key, pending);
    return pending;
  }

  /** Brings the fleet in line with what the cache shows of a Pod. */
  #observe(key: string): void {
    const pod = this.#pods.get(key);
    const old = this.#world.fleet.resident(key);
    if (!pod || !concernsScheduler(pod)) {
      this.#replace(key, old, undefined);
      return;
    }
    const isAssumed = old?.pod.metadata.uid === pod.metadata.uid && !pod.spec.nodeName;
    const seat = isAssumed ? old : storedSeat(pod);
    if (old?.nodeName === seat.nodeName && isAsBefore(old.pod, pod)) {
      old.pod = pod;
      return;
    }
    const resident = residentOf(pod, seat);
    this.#replace(key, old, resident);
    if (!resident.nodeName) this.#waiting.queue(resident);
  }

  #reseat(resident: Resident, { nodeName, nominatedNodeName }: Seat): Resident {
    if (resident.nodeName === nodeName && resident.nominatedNodeName === nominatedNodeName) {
      return resident;
    }
    const seated = { ...resident, nodeName, nominatedNodeName };
    this.#replace(resident.key, resident, seated);
    return seated;
  }

  #replace(key: string, old: Resident | undefined, next: Resident | undefined): void {
    if (old === next) return;
    this.#world.fleet.setResident(key, next);
    const isSamePod = old?.pod.metadata.uid === next?.pod.metadata.uid;
    if (old && (!isSamePod || next?.nodeName)) this.#waiting.remove(old);

    const seated = [old, next].filter((it) => it !== undefined).filter(takesRoom);
    const mayFreeRoom = old !== undefined && takesRoom(old);
    if (seated.length === 0) return;
    this.#waiting.wake(
      ({ obstacle: { lacksRoom, rules } }) =>
        (lacksRoom && mayFreeRoom) || rules.some(({ counts }) => seated.some(counts)),
    );
  }
}

/** It takes up room on a Node, or waits for this scheduler to give it one. */
function concernsScheduler(pod: LivePod): boolean {
  const { nodeName, schedulerName, schedulingGates } = pod.spec;
  if (isTerminal(pod)) return false;
  if (nodeName) return true;
  return schedulerName === SCHEDULER_NAME && !schedulingGates && !pod.metadata.deletionTimestamp;
}

function storedSeat({ spec: { nodeName }, status: { nominatedNodeName = "" } }: LivePod): Seat {
  return nodeName ? { ...NO_SEAT, nodeName } : { ...NO_SEAT, nominatedNodeName };
}

function takesRoom({ nodeName, nominatedNodeName }: Seat): boolean {
  return nodeName !== "" || nominatedNodeName !== "";
}
