// Replays recorded API scenarios against the loopback server that KUBECONFIG names.
// With --record it writes the server's replies back into the files instead.

import { parseArgs } from "node:util";
import { inParallel } from "../in-parallel.js";
import { readJsonLines, writeJsonLines } from "../json-lines.js";
import { connect } from "./client.js";
import { Player } from "./player.js";
import type { Scenario } from "./scenario.js";

const PARALLEL = 8;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { record: { type: "boolean", default: false }, only: { type: "string" } },
});
const files = new Map(positionals.map((path) => [path, readJsonLines<Scenario>(path)]));
const chosen = [...files.values()].flat().filter(({ tag }) => !values.only || tag === values.only);
if (chosen.length === 0) {
  console.error("No scenario to run.\nusage: replay.js [--record] [--only TAG] FILE...");
  process.exit(2);
}

const open = connect();
let failed = 0;
await inParallel(chosen, PARALLEL, async (scenario) => {
  try {
    scenario.steps = await new Player(open, scenario.steps, values.record).play();
  } catch (error) {
    failed++;
    console.log(`FAIL ${scenario.name}: ${(error as Error).message}`);
  }
});

if (values.record) for (const [path, scenarios] of files) writeJsonLines(path, scenarios);
console.log(`${chosen.length - failed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
