// Edits valid objects at random, sends each as a dry-run create or update to Slipway and to the real
// server that KUBECONFIG names, and prints where the answers differ. Run it under tools/kube-up.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { JsonValue } from "@slipway/core";
import { startControlPlane } from "@slipway/runtime";
import { connect, inParallel, type Open } from "../api/client.js";
import { compare, type Difference } from "./compare.js";
import { describeEdit, type Edit, edited, randomEdit } from "./edits.js";
import { Random } from "./random.js";
import { type Both, prepareSubjects, type Subject, send } from "./subjects.js";

const PARALLEL = 8;
const UPDATE_PERCENT = 35;
/** Of all edits, the share that may get another verdict or stored object, and that may blame other fields. */
const LIMITS = { serious: 1 / 1000, blamed: 1 / 100 };

type Finding = Difference & Readonly<{ request: string }>;

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: String(Date.now()) },
    count: { type: "string", default: "4000" },
    /** A regular expression for the kinds to edit. */
    kinds: { type: "string", default: "" },
  },
});

async function trial(
  subjects: readonly Subject[],
  servers: Both<Open>,
  random: Random,
): Promise<Finding | undefined> {
  const { object, collection, stored, schema, schemas } = random.pick(subjects);
  const isUpdate = random.chance(UPDATE_PERCENT);
  const { name = "" } = object.metadata;
  // Some kinds must be named after their content, and such a create is refused only once it is found valid.
  const fresh = { ...object, metadata: { name: name.startsWith("valid-") ? "fresh" : name } };
  const bases: Both<JsonValue> = isUpdate ? stored : [fresh, fresh];

  const edits: Edit[] = [];
  const withEdits = (base: JsonValue) => edits.reduce(edited, base);
  for (let left = random.pick([1, 1, 2]); left > 0; left--)
    edits.push(randomEdit(withEdits(bases[1]), schema, schemas, random));
  const [method, path] = isUpdate ? ["PUT", `${collection}/${name}`] : ["POST", collection];
  const ask = (side: 0 | 1, query = "?dryRun=All") =>
    send(servers[side], method, `${path}${query}`, withEdits(bases[side]));
  const ours = await ask(0);
  // A real dry run passes a node port that is out of range, so only the write shows its verdict.
  const isOutOfRange = /provided port is not in the valid range/.test(JSON.stringify(ours.body));
  const difference = compare(
    ours,
    await ask(1, isOutOfRange ? "" : undefined),
    withEdits(bases[1]),
  );
  return (
    difference && {
      ...difference,
      request: `${method} ${object.kind} ${name}: ${edits.map(describeEdit).join(", ")}`,
    }
  );
}

async function findDifferences(servers: Both<Open>, count: number): Promise<Finding[]> {
  const subjects = (await prepareSubjects(servers)).filter(({ object }) =>
    new RegExp(flags.kinds).test(object.kind),
  );
  const findings: (Finding | undefined)[] = Array(count).fill(undefined);
  await inParallel(findings, PARALLEL, async (_, index) => {
    findings[index] = await trial(subjects, servers, new Random(`${flags.seed} ${index}`));
  });
  return findings.filter((finding) => finding !== undefined);
}

const count = Number(flags.count);
const plane = await startControlPlane();
const folder = mkdtempSync(join(tmpdir(), "slipway-differences-"));
try {
  writeFileSync(join(folder, "kubeconfig"), plane.kubeconfig, { mode: 0o600 });
  const findings = await findDifferences([connect(join(folder, "kubeconfig")), connect()], count);
  for (const { type, request, detail } of findings) console.log(`${type}\t${request}\t${detail}`);
  const blamed = findings.filter(({ type }) => type === "blamed").length;
  const serious = findings.length - blamed;
  console.log(
    `Seed ${flags.seed}: of ${count} edits, ${serious} got another verdict or stored object, and ${blamed} blamed other fields`,
  );
  process.exitCode =
    count > 0 && serious <= count * LIMITS.serious && blamed <= count * LIMITS.blamed ? 0 : 1;
} finally {
  await plane.stop();
  rmSync(folder, { recursive: true });
}
