// Plays seeded histories on Slipway's controllers and on Kubernetes', and compares them after each step.
//   KUBE_NODES=0 tools/kube-up node tools/dist/histories/main.js [--seed TEXT] [--count N] [--steps N]

import { setMaxListeners } from "node:events";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { type Cluster, connect } from "@slipway/client";
import { startControlPlane } from "@slipway/runtime";
import { inParallel } from "../in-parallel.js";
import { type History, historyOf } from "./history.js";
import { play } from "./play.js";
import { watchForQuiet } from "./quiet.js";

/** Longer than the second for which the real Job and DaemonSet controllers hold work back. */
const QUIET_MS = 4000;
const AT_ONCE = 12;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    count: { type: "string", default: "25" },
    steps: { type: "string", default: "6" },
  },
});
const stopping = new AbortController();
// Every informer and every waiting history listens to it.
setMaxListeners(0, stopping.signal);

async function playerOn(cluster: Cluster) {
  const quiet = await watchForQuiet(cluster, QUIET_MS, stopping.signal);
  return (history: History, namespace: string) =>
    play(history, { cluster, namespace, settle: () => quiet(namespace) });
}

if (!process.env.KUBE_URL) throw new Error("Run this under KUBE_NODES=0 tools/kube-up.");
const plane = await startControlPlane({ nodes: 0 });
const embedded = await connect({ kubeconfig: plane.kubeconfig });
const players = await Promise.all([embedded, await connect()].map(playerOn));

/** Prints the first step after which the two differ. */
async function agrees(number: number): Promise<boolean> {
  const history = historyOf(`${values.seed} ${number}`, Number(values.steps));
  const sides = players.map((player) => player(history, `history-${number}`));
  for (let taken = 0; taken <= history.steps.length; taken++) {
    const turns = await Promise.all(sides.map((side) => side.next()));
    const [ours, real] = turns.map(({ value }) => value?.seen);
    if (isDeepStrictEqual(ours, real)) continue;
    const steps = history.steps.slice(0, taken);
    console.log(JSON.stringify({ number, workload: history.workload, steps, ours, real }));
    return false;
  }
  return true;
}

const numbers = [...Array(Number(values.count)).keys()];
let differing = 0;
await inParallel(numbers, AT_ONCE, async (number) => {
  if (!(await agrees(number))) differing++;
});
console.log(`${differing} of ${values.count} histories differ`);
stopping.abort();
await plane.stop();
process.exitCode = differing > 0 ? 1 : 0;
