import { type BenchLine, type BenchOptions, NO_PEER } from "../line.js";
import { envtestStartAndStop } from "./envtest.js";
import { whileMergingLargeCrd } from "./large-crd.js";
import { runTool } from "./run-load.js";
import { largeApplies, manyObjects, manyWatchers } from "./scale.js";
import { againstKubernetes, againstNoPool, withPolicies } from "./throughput.js";

async function* libraryStart(): AsyncGenerator<BenchLine> {
  const times = await runTool<Record<string, number>>("bench/runtime/library-start.js", []);
  for (const [state, ours] of Object.entries(times)) {
    yield { case: `library-${state}`, unit: "ms", ours, ...NO_PEER };
  }
}

/** Each group's cases come from one run, so `--only` takes the name of a group. */
const GROUPS = {
  kubernetes: againstKubernetes,
  policies: withPolicies,
  pool: againstNoPool,
  "large-crd": whileMergingLargeCrd,
  library: libraryStart,
  envtest: envtestStartAndStop,
  watchers: manyWatchers,
  objects: manyObjects,
  apply: largeApplies,
};

export async function* run({ wants }: BenchOptions): AsyncGenerator<BenchLine> {
  for (const [name, group] of Object.entries(GROUPS)) {
    if (wants(name)) yield* group();
  }
}
