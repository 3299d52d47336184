// Time that passes whatever clock the control plane has been given.
import { setImmediate } from "node:timers/promises";
import { type Clock, systemClock } from "@slipway/core";

export const realClock: Clock = systemClock;

/** Resolves once the event loop has come round. */
export function nextTurn(): Promise<void> {
  return setImmediate();
}
