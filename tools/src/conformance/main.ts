import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readLines } from "../json-lines.js";

/** A suite throws if the packages disagree with a case, which is one parsed line of a file. */
interface Suite {
  check(testCase: unknown): void;
}

const SUITES = ["merge", "selectors", "quantities", "rle"];

function caseFiles(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder).filter((name) => /\.jsonl(\.gz)?$/.test(name));
  return names.sort().map((name) => join(folder, name));
}

const directory = process.argv[2];
if (directory === undefined) {
  console.error(`usage: npm run conformance -- DIR, where DIR holds any of ${SUITES.join(", ")}`);
  process.exit(2);
}

let passed = 0;
let failed = 0;
for (const name of SUITES) {
  for (const path of caseFiles(join(directory, name))) {
    const suite: Suite = await import(`./${name}/index.js`);
    for (const [index, line] of readLines(path).entries()) {
      if (line.trim() === "") continue;
      try {
        suite.check(JSON.parse(line));
        passed++;
      } catch (error) {
        failed++;
        console.log(`FAIL ${path}:${index + 1}: ${error instanceof Error ? error.message : error}`);
      }
    }
  }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
