// Edits valid objects at random, sends each as a dry-run create or update to Slipway and to the real
// server that KUBECONFIG names, and prints where the answers differ. Run it under tools/kube-up.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startControlPlane } from "@slipway/runtime";
import { connect, type Open } from "../api/client.js";
import { inParallel } from "../in-parallel.js";
import { writeJsonLines } from "../json-lines.js";
import { Random } from "../random.js";
import { withFolder } from "../temp-folder.js";
import { type Answer, compare, type Difference } from "./compare.js";
import { describeEdit, type Edit, randomEdit } from "./edits.js";
import { distinctRefusals } from "./refusals.js";
import { type Both, prepareSubjects, type Subject } from "./subjects.js";
import { ask, bodyOf, type Trial } from "./trial.js";

const PARALLEL = 8;
const UPDATE_PERCENT = 35;
/** Of all edits, the share that may get another verdict or stored object, and that may blame other fields. */
const LIMITS = { serious: 1 / 1000, blamed: 1 / 100 };

type Result = Readonly<{ trial: Trial; theirs: Answer; difference: Difference | undefined }>;

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: String(Date.now()) },
    count: { type: "string", default: "4000" },
    /** A regular expression for the kinds to edit. */
    kinds: { type: "string", default: "" },
    /** A file to write the refusals to that both servers agree on. */
    record: { type: "string" },
  },
});

function randomTrial(subjects: readonly Subject[], random: Random): Trial {
  const subject = random.pick(subjects);
  const edits: Edit[] = [];
  const trial = { subject, isUpdate: random.chance(UPDATE_PERCENT), edits };
  for (let left = random.pick([1, 1, 2]); left > 0; left--)
    edits.push(randomEdit(bodyOf(trial, 1), subject.schema, subject.schemas, random));
  return trial;
}

async function run(trial: Trial, servers: Both<Open>): Promise<Result> {
  const ours = await ask(servers[0], trial, 0);
  // A real dry run passes a node port that is out of range, so only the write shows its verdict.
  const isOutOfRange = /provided port is not in the valid range/.test(JSON.stringify(ours.body));
  const theirs = await ask(servers[1], trial, 1, !isOutOfRange);
  return { trial, theirs, difference: compare(ours, theirs, bodyOf(trial, 1)) };
}

function describe({ subject: { object }, isUpdate, edits }: Trial): string {
  const changes = edits.map(describeEdit).join(", ");
  return `${isUpdate ? "PUT" : "POST"} ${object.kind} ${object.metadata.name}: ${changes}`;
}

async function findDifferences(servers: Both<Open>, count: number): Promise<Difference[]> {
  const subjects = await prepareSubjects(servers);
  const chosen = subjects.filter(({ object }) => new RegExp(flags.kinds).test(object.kind));
  const results: Result[] = Array(count).fill(undefined);
  await inParallel(results, PARALLEL, async (_, index) => {
    results[index] = await run(randomTrial(chosen, new Random(`${flags.seed} ${index}`)), servers);
  });
  for (const { trial, difference } of results) {
    if (difference)
      console.log(
        `${difference.type}\t${describe(trial)}\t${difference.detail.replaceAll("\n", " ")}`,
      );
  }
  if (flags.record) {
    const refusals = distinctRefusals(
      results.filter((it) => !it.difference),
      subjects,
    );
    writeJsonLines(flags.record, refusals);
  }
  return results.flatMap(({ difference }) => difference ?? []);
}

const count = Number(flags.count);
const plane = await startControlPlane();
try {
  const ours = await withFolder(async (folder) => {
    writeFileSync(join(folder, "kubeconfig"), plane.kubeconfig, { mode: 0o600 });
    return connect(join(folder, "kubeconfig"));
  });
  const findings = await findDifferences([ours, connect()], count);
  const blamed = findings.filter(({ type }) => type === "blamed").length;
  const serious = findings.length - blamed;
  console.log(
    `Seed ${flags.seed}: of ${count} edits, ${serious} got another verdict or stored object, and ${blamed} blamed other fields`,
  );
  process.exitCode =
    count > 0 && serious <= count * LIMITS.serious && blamed <= count * LIMITS.blamed ? 0 : 1;
} finally {
  await plane.stop();
}
