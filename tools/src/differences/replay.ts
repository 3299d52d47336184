// Checks the recorded refusals in the given file against the server that KUBECONFIG names.
import { readFileSync } from "node:fs";
import { connect, inParallel } from "../api/client.js";
import { checkRefusal, type Refusal } from "./refusals.js";
import { prepareSubjects } from "./subjects.js";

const PARALLEL = 8;

const lines = readFileSync(process.argv[2] ?? "", "utf8")
  .trim()
  .split("\n");
const server = connect();
const subjects = await prepareSubjects([server, server]);
let failed = 0;
await inParallel(lines, PARALLEL, async (line) => {
  const problem = await checkRefusal(JSON.parse(line) as Refusal, subjects, server);
  if (!problem) return;
  failed++;
  console.log(`FAIL ${problem}`);
});
console.log(`${lines.length - failed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
