import type { Condition } from "@slipway/client";
import { stamped } from "./api/conditions.js";
import type { CapacityPool, PoolStatus, UnguardedPods } from "./api/kinds.js";
import { type Ledger, storedLedger } from "./api/ledger.js";
import type { BookingResult } from "./booking/book.js";
import { type Census, unguardedPodsOf } from "./jobs/census.js";
import { guardedBy } from "./jobs/room.js";

const GUARDED = "Guarded";

/** What was not looked into this time stays as the status has it. */
type Findings = Readonly<{ ledger: Ledger; result?: BookingResult; census?: Census }>;

export function poolStatus(pool: CapacityPool, findings: Findings, time: string): PoolStatus {
  const { ledger, result } = findings;
  const { metadata, status } = pool;
  const stamp = (condition: Condition) => stamped(pool, condition, time);
  const { conditions: guarded, ...pods } = guardStatus(pool, findings.census, stamp);
  const others = result
    ? poolConditions(result).map(stamp)
    : (status?.conditions.filter(({ type }) => type !== GUARDED) ?? []);
  return {
    observedGeneration: metadata.generation ?? 0,
    bookings: ledger.size,
    conditions: [...others, ...guarded],
    ...pods,
    ledger: storedLedger(pool, ledger, result ? result.past : status?.ledger?.past),
  };
}

function guardStatus(
  pool: CapacityPool,
  census: Census | undefined,
  stamp: (condition: Condition) => Condition,
): Readonly<{ conditions: Condition[]; unguardedPods?: UnguardedPods }> {
  if (guardedBy(pool).length === 0) return { conditions: [] };
  if (!census) {
    const { conditions = [], unguardedPods } = pool.status ?? {};
    const guarded = conditions.filter(({ type }) => type === GUARDED);
    return { conditions: guarded, ...(unguardedPods && { unguardedPods }) };
  }
  const unguardedPods = unguardedPodsOf(census, pool);
  const conditions = [stamp({ type: GUARDED, ...guardCondition(census, unguardedPods) })];
  return { conditions, ...(unguardedPods && { unguardedPods }) };
}

function guardCondition({ problem }: Census, pods: UnguardedPods | undefined) {
  if (problem !== undefined) {
    const advice = "Jobs are still guarded. Let the controller list and watch Pods.";
    const message = `Pods that belong to no Job are not counted. ${advice} ${problem}`;
    return { status: "False", reason: "PodsUnreadable", message };
  }
  if (!pods) {
    const message = "Every Pod that asks for a guarded resource belongs to a Job.";
    return { status: "True", reason: "OnlyJobs", message };
  }
  const message =
    "Pods that belong to no Job ask for guarded resources, and cannot be suspended. " +
    "status.unguardedPods names them.";
  return { status: "False", reason: "UnguardedPods", message };
}

function poolConditions({ problem, overcommit }: BookingResult): Condition[] {
  if (problem !== undefined) {
    const why = { reason: "InvalidSpec", message: problem };
    // `Stalled` tells tools that follow kstatus that waiting will not help.
    return [
      { type: "Ready", status: "False", ...why },
      { type: "Stalled", status: "True", ...why },
    ];
  }
  const overcommitted = overcommit
    ? { status: "True", reason: "BookingsExceedCapacity", message: overcommit }
    : { status: "False", reason: "WithinCapacity", message: "Every booking fits." };
  return [
    { type: "Ready", status: "True", reason: "Open", message: "The pool takes bookings." },
    { type: "Overcommitted", ...overcommitted },
  ];
}
