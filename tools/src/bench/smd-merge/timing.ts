import { median } from "../measure.js";

/** Both sides follow this plan, in milliseconds of CPU time. */
export const TIMING = { warmUpMs: 100, batchMs: 40, batches: 5 };

/** The time of the whole process, so the work of V8's collector threads counts against us. */
function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** CPU microseconds for one call, over a batch of at least `ms` milliseconds. */
export function timeBatch(call: () => unknown, ms: number): number {
  const start = cpuMicroseconds();
  let calls = 0;
  for (let round = 1; ; round = Math.floor(calls / 4) + 1) {
    for (let count = 0; count < round; count++) call();
    calls += round;
    const spent = cpuMicroseconds() - start;
    if (spent >= ms * 1000) return spent / calls;
  }
}

/** CPU microseconds for one call: the median of several batches, after a warm-up. */
export function timeCall(call: () => unknown, { warmUpMs, batchMs, batches } = TIMING): number {
  timeBatch(call, warmUpMs);
  return median(Array.from({ length: batches }, () => timeBatch(call, batchMs)));
}
