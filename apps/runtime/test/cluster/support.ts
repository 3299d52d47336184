import { setImmediate as nextTurn } from "node:timers/promises";
import { ManualClock } from "@slipway/core";
import { startPlane } from "../support/plane.ts";

export const START = Date.parse("2030-01-01T00:00:00Z");

/** A whole cluster for the current test, on a clock that moves only when told to. */
export async function startCluster(options = {}) {
  const clock = new ManualClock(START);
  const errors = [];
  const onError = (error, key) => errors.push(`${key}: ${error.message ?? error}`);
  const plane = await startPlane({ nodes: 2, clock, onError, ...options });

  /** Resolves once the controllers have nothing left to do at this time. */
  async function settled() {
    for (let quietTurns = 0; quietTurns < 3; ) {
      await plane.engine.state.settled();
      const isBusy = plane.backlog() + plane.engine.activity.count > 0;
      await (isBusy ? new Promise((resolve) => setTimeout(resolve, 1)) : nextTurn());
      quietTurns = isBusy ? 0 : quietTurns + 1;
    }
  }

  /** Moves the clock in steps, and settles after each. */
  async function advance(ms, stepMs = 1000) {
    await settled();
    for (let left = ms; left > 0; left -= stepMs) {
      clock.advance(Math.min(left, stepMs));
      await settled();
    }
  }

  await settled();
  return { ...plane, clock, errors, settled, advance };
}
