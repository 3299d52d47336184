// In the process, whatever is not counted as work is a chain of promises, such as the delivery of an
// event. Those have all run once the event loop has come round.
import { sleep } from "@slipway/core";
import { nextTurn, realClock } from "../conventions/real-time.js";
import type { Embedded } from "./embedded.js";

/** While work is under way, polling leaves the cores to it. */
const POLL_MS = 1;

/** Resolves at the first turn of the event loop that is not busy. Rejects with what `isBusy` throws. */
export async function untilIdle(isBusy: () => boolean): Promise<void> {
  for (;;) {
    await nextTurn();
    if (!isBusy()) return;
    await sleep(POLL_MS, { clock: realClock });
  }
}

/** Says what the control plane has yet to finish, if anything. */
export function unfinishedWork(
  { engine, backlog }: Embedded,
  httpRequests = 0,
): string | undefined {
  if (engine.activity.count + httpRequests > 0) return "a request has not been answered";
  if (engine.state.isCommitting) return "a write has not been committed";
  return backlog() > 0 ? "Slipway's own controllers are still at work" : undefined;
}
