// Reservations that compete for one pool, until each has its answer, beside storing the same ones
// with no controller. Both sides are the durable embedded target, called with no socket in between.
import type { BenchLine, BenchOptions } from "../line.js";
import { median } from "../measure.js";
import { type Mix, requests, SHARES } from "./requests.js";
import { runTrial, type Trial } from "./trial.js";

const COUNT = 2000;
const WARM_UP_COUNT = 500;
const ROUNDS = 3;

const MIXES: readonly Mix[] = ["mixed", "earliest-fit"];
const CASES = [undefined, SHARES].flatMap((policy) => MIXES.map((mix) => ({ mix, policy })));

function typical(trials: readonly Trial[], field: keyof Trial): number {
  return median(trials.map((it) => it[field]));
}

/** What the pool gains on slot searches: the main thread stays free while they run. */
async function againstNoPool(): Promise<BenchLine> {
  const load = { specs: requests("mixed", COUNT), policy: SHARES };
  const rounds = { ours: [] as Trial[], peer: [] as Trial[] };
  for (let round = 0; round <= ROUNDS; round++) {
    rounds.ours.push(await runTrial(load, "answered"));
    rounds.peer.push(await runTrial({ ...load, workers: 0 }, "answered"));
  }
  // The first round warms both up.
  const [pooled, inline] = [rounds.ours.slice(1), rounds.peer.slice(1)];
  const [ours, peer] = [typical(pooled, "loopDelayMs"), typical(inline, "loopDelayMs")];
  const line = { case: "pool-loop-delay", unit: "ms at worst", ours, peer, ratio: peer / ours };
  const times = { ms: typical(pooled, "elapsedMs"), peerMs: typical(inline, "elapsedMs") };
  return { ...line, peerName: "no workers", ...times };
}

export async function* run({ wants }: BenchOptions): AsyncIterable<BenchLine> {
  if (wants("pool")) yield await againstNoPool();
  for (const { mix, policy } of CASES) {
    const name = `${COUNT} ${mix} Reservations answered${policy ? " under shares" : ""}`;
    if (!wants(name)) continue;
    const loadOf = (count: number) => ({ specs: requests(mix, count), policy });
    await runTrial(loadOf(WARM_UP_COUNT), "answered");
    const stored: Trial[] = [];
    const answered: Trial[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      stored.push(await runTrial(loadOf(COUNT), "stored"));
      answered.push(await runTrial(loadOf(COUNT), "answered"));
    }
    const [ours, peer] = [typical(answered, "elapsedMs"), typical(stored, "elapsedMs")];
    yield {
      case: name,
      unit: "ms",
      ours,
      peer,
      peerName: "only storing them",
      ratio: peer / ours,
      timesStoring: ours / peer,
      cpuTimesStoring: typical(answered, "cpuMs") / typical(stored, "cpuMs"),
      booked: typical(answered, "booked"),
      ledgerWrites: typical(answered, "ledgerWrites"),
    };
  }
}
