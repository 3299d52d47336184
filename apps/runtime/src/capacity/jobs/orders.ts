import type { KubeObject } from "@slipway/client";
import type { Reservation } from "../api/kinds.js";
import { isRunning, ownsSuspend, wantsRoom } from "./job-state.js";

export type Warning = Readonly<{ reason: string; message: string }>;

/**
 * A write to `spec.suspend`. `run` and `suspend` keep the field ours. `wait` suspends a Job that has
 * no booking, and `hand-back` gives the field up again, which lets it run.
 */
export type Order = Readonly<{
  action: "run" | "suspend" | "wait" | "hand-back";
  warning?: Warning;
}>;

/** What to write so that a Job runs, or does not. Undefined if it is as it should be. */
export function orderFor(
  job: KubeObject,
  reservations: readonly Reservation[],
  { mayRun, warning }: Readonly<{ mayRun: boolean; warning?: Warning }>,
): Order | undefined {
  const isOurs = ownsSuspend(job);
  const wasRunning = isRunning(job);
  if (reservations.length > 0) {
    if (isOurs && wasRunning === mayRun) return undefined;
    if (mayRun) return { action: "run" };
    // A window that closes is no surprise, and a guard gives its own reason.
    const isLate = wasRunning && !isOurs && !warning;
    return { action: "suspend", ...(isLate && { warning: suspendedLate(reservations) }) };
  }
  if (!wantsRoom(job)) {
    return isOurs && wasRunning ? { action: "suspend", warning: RESERVATION_GONE } : undefined;
  }
  if (wasRunning === mayRun) return undefined;
  return { action: mayRun ? "hand-back" : "wait" };
}

const RESERVATION_GONE: Warning = {
  reason: "ReservationGone",
  message:
    "Suspended, since no Reservation selects the Job any more. " +
    "Book capacity for it, or set spec.suspend to false to run it without.",
};

function suspendedLate(reservations: readonly Reservation[]): Warning {
  const [name] = reservations.map(({ metadata }) => metadata.name).sort();
  const message =
    `Suspended late: the Job was free to run outside the windows of the Reservation ${name}. ` +
    "Create such Jobs with spec.suspend: true.";
  return { reason: "SuspendedLate", message };
}
