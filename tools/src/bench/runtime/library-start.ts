// Prints how long `startControlPlane()` takes in a new process: first with the import, then again.
import { median } from "../measure.js";

const WARM_STARTS = 20;

async function timeStart(): Promise<number> {
  const startedAt = performance.now();
  const { startControlPlane } = await import("@slipway/runtime");
  const plane = await startControlPlane();
  const elapsedMs = performance.now() - startedAt;
  await plane.stop();
  return elapsedMs;
}

const cold = await timeStart();
const warm: number[] = [];
while (warm.length < WARM_STARTS) warm.push(await timeStart());
console.log(JSON.stringify({ cold, warm: median(warm) }));
