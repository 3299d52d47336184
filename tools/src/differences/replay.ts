// Checks the recorded refusals in the given file against the server that KUBECONFIG names.

import { connect } from "../api/client.js";
import { inParallel } from "../in-parallel.js";
import { readJsonLines } from "../json-lines.js";
import { checkRefusal, type Refusal } from "./refusals.js";
import { prepareSubjects } from "./subjects.js";

const PARALLEL = 8;

const refusals = readJsonLines<Refusal>(process.argv[2] ?? "");
const server = connect();
const subjects = await prepareSubjects([server, server]);
let failed = 0;
await inParallel(refusals, PARALLEL, async (refusal) => {
  const problem = await checkRefusal(refusal, subjects, server);
  if (!problem) return;
  failed++;
  console.log(`FAIL ${problem}`);
});
console.log(`${refusals.length - failed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
