// Applies each bundle of real manifests on the embedded target, and compares what is stored with
// what kube-apiserver stored. A bundle is a folder beside a NAME.expected.jsonl.gz.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { firstDifference } from "../json.js";
import { readJsonLines } from "../json-lines.js";
import { withFolder } from "../temp-folder.js";
import { applyExpecting, slipway } from "./command.js";
import { moveStringDataOwnership, removeVolatile, type Stored } from "./stored.js";

const SUFFIX = ".expected.jsonl.gz";

const titleOf = ({ kind, metadata }: Stored) =>
  `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;

/** `Deployment.v1.apps`. */
function typeOf({ apiVersion, kind }: Stored): string {
  return apiVersion === "v1" ? kind : [kind, ...apiVersion.split("/").reverse()].join(".");
}

function readExpected(bundle: string): Stored[] {
  const objects = readJsonLines<Stored>(bundle + SUFFIX);
  for (const object of objects) if (object.kind === "Secret") moveStringDataOwnership(object);
  return objects;
}

function readStored(types: ReadonlySet<string>, state: string): Map<string, Stored> {
  const objects = [...types].flatMap((type): Stored[] => {
    return JSON.parse(
      slipway("get", type, "-A", "-o", "json", "--state", state, "--workers", "0").stdout,
    ).items;
  });
  for (const object of objects) removeVolatile(object);
  return new Map(objects.map((object) => [`${object.apiVersion} ${titleOf(object)}`, object]));
}

/** One entry for each check: undefined if it passed, or what is wrong. */
function check(bundle: string, state: string): (string | undefined)[] {
  const expected = readExpected(bundle);
  const passes = ["created", "unchanged"].map((outcome) => {
    const { count } = applyExpecting(outcome, "-f", bundle, "--state", state);
    return count === expected.length ? undefined : `${count} ${outcome}, of ${expected.length}`;
  });
  const stored = readStored(new Set(expected.map(typeOf)), state);
  const comparisons = expected.map((object) => {
    const actual = stored.get(`${object.apiVersion} ${titleOf(object)}`);
    const difference = firstDifference(object, actual);
    return difference && `${titleOf(object)}: ${difference}`;
  });
  return [...passes, ...comparisons];
}

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("usage: node tools/dist/bundles/main.js DIR");
  process.exit(2);
}

const totals = { passed: 0, failed: 0 };
for (const file of readdirSync(folder).filter((name) => name.endsWith(SUFFIX))) {
  const name = file.slice(0, -SUFFIX.length);
  const results = await withFolder(async (state) => check(join(folder, name), state)).catch(
    (error: Error) => [error.message],
  );
  const faults = results.filter(Boolean);
  for (const fault of faults) console.log(`FAIL ${name}: ${fault}`);
  console.log(`${name}: ${results.length - faults.length} of ${results.length}`);
  totals.passed += results.length - faults.length;
  totals.failed += faults.length;
}
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed === 0 && totals.passed > 0 ? 0 : 1;
