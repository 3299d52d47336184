import { conditionOf } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { stamped } from "./api/conditions.js";
import type {
  Phase,
  Refusal,
  RefusalReason,
  Reservation,
  ReservationStatus,
  Window,
} from "./api/kinds.js";
import type { Ledger } from "./api/ledger.js";
import { arrivalOf, isFinished, isSuperseded, requestHash } from "./api/reservation.js";
import { currentWindow, describeWindows } from "./api/windows.js";

const KEPT = " The edit is refused, and the earlier booking stands.";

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

function phaseIn(window: Window | undefined, time: string): Phase {
  if (!window) return "Finished";
  return window.start <= time ? "Active" : "Booked";
}
