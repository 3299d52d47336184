import { type Condition, conditionOf, type KubeObject } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import type {
  CapacityPool,
  Phase,
  PoolStatus,
  Refusal,
  RefusalReason,
  Reservation,
  ReservationStatus,
  Window,
} from "./api/kinds.js";
import { type Ledger, storedLedger } from "./api/ledger.js";
import { arrivalOf, isFinished, isSuperseded, requestHash } from "./api/reservation.js";
import { currentWindow, describeWindows } from "./api/windows.js";
import type { BookingResult } from "./booking/book.js";

const KEPT = " The edit is refused, and the earlier booking stands.";

/** Kubernetes' limit for a condition. One that quoted a huge name in full could not be stored. */
const MAX_MESSAGE_LENGTH = 32_768;

/** The booking that a Reservation has. */
export type Holding = Readonly<{ pool: string; request: string; windows: Window[] }>;

/** A holding, a refusal, or after a refused edit both. */
type Answer = Readonly<{ holding?: Holding; refusal?: Refusal; poolGeneration?: number }>;

/** `time` is now, as a `timestamp`. */
export function reservationStatus(
  reservation: Reservation,
  { holding, refusal, poolGeneration = 0 }: Answer,
  time: string,
): ReservationStatus {
  const windows = holding?.windows ?? [];
  // Once finished it stays so, even for a controller whose clock is behind.
  const current = isFinished(reservation) ? undefined : currentWindow(windows, time);
  const phase = holding ? phaseIn(current, time) : "Unschedulable";
  const ready = refusal
    ? { status: "False", reason: refusal.reason, message: refusal.message + (holding ? KEPT : "") }
    : { status: "True", reason: phase, message: `Booked ${describeWindows(windows)}.` };
  return {
    observedGeneration: reservation.metadata.generation,
    phase,
    conditions: [stamped(reservation, { type: "Ready", ...ready }, time)],
    arrival: arrivalOf(reservation),
    ...(refusal && { poolGeneration }),
    ...(holding && { ...holding, window: current ?? windows.at(-1) }),
  };
}

/**
 * Brings statuses up to the edits in a ledger whose writer was cut off, in the order in which they
 * were booked. It must come before any further edit is booked, which would upset that order.
 * The conditions stay as they are, since the spec has yet to be judged.
 */
export function overdueStatuses(
  pool: string,
  ledger: Ledger,
  reservations: readonly Reservation[],
  time: string,
): [Reservation, ReservationStatus][] {
  const byUid = new Map(reservations.map((it) => [it.metadata.uid, it]));
  return [...ledger.values()].flatMap((entry): [Reservation, ReservationStatus][] => {
    const reservation = byUid.get(entry.uid);
    if (reservation?.spec.pool !== pool || isSameBooking(reservation.status ?? {}, entry))
      return [];
    const { spec, status } = reservation;
    const isFirstAnswer = !status?.windows && entry.request === requestHash(spec);
    if (isFirstAnswer || isFinished(reservation) || isSuperseded(entry, pool, reservation))
      return [];
    const holding = { pool, request: entry.request, windows: entry.windows };
    const { observedGeneration = 0, conditions = [] } = status ?? {};
    const next = reservationStatus(reservation, { holding }, time);
    return [[reservation, { ...next, observedGeneration, conditions }]];
  });
}

export function isSameBooking(a: Partial<Holding>, b: Partial<Holding>): boolean {
  return a.request === b.request && jsonEqual(a.windows ?? null, b.windows ?? null);
}

/** The booking that its status shows. */
export function recordedHolding({ status }: Reservation): Holding | undefined {
  const { pool, request, windows } = status ?? {};
  return pool && request && windows?.length ? { pool, request, windows } : undefined;
}

/** The refusal that its status shows, unless the spec has changed since. */
export function recordedRefusal(reservation: Reservation): Refusal | undefined {
  const ready = conditionOf(reservation, "Ready");
  const isCurrent = ready?.observedGeneration === reservation.metadata.generation;
  if (!isCurrent || ready.status !== "False") return undefined;
  return { reason: ready.reason as RefusalReason, message: ready.message?.replace(KEPT, "") ?? "" };
}

/** Without findings, the conditions stay as they are. */
export function poolStatus(
  pool: CapacityPool,
  ledger: Ledger,
  findings: Pick<BookingResult, "problem" | "overcommit"> | undefined,
  time: string,
): PoolStatus {
  const conditions = findings
    ? poolConditions(findings).map((condition) => stamped(pool, condition, time))
    : (pool.status?.conditions ?? []);
  const { generation: observedGeneration = 0 } = pool.metadata;
  return { observedGeneration, bookings: ledger.size, conditions, ledger: storedLedger(ledger) };
}

function poolConditions({ problem, overcommit }: Partial<BookingResult>): Condition[] {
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

function phaseIn(window: Window | undefined, time: string): Phase {
  if (!window) return "Finished";
  return window.start <= time ? "Active" : "Booked";
}

function shortened(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  // A server would replace half a character, and the status would never compare equal.
  return `${message.slice(0, MAX_MESSAGE_LENGTH - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

function stamped(object: KubeObject, condition: Condition, time: string): Condition {
  const { type, status, reason } = condition;
  const message = shortened(condition.message ?? "");
  const before = conditionOf(object, type);
  const since = before?.status === status ? before.lastTransitionTime : undefined;
  const observedGeneration = object.metadata.generation;
  return { type, status, reason, message, observedGeneration, lastTransitionTime: since ?? time };
}
