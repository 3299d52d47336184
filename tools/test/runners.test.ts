import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const cwd = join(import.meta.dirname, "runners");
const vitest = join(cwd, "../../../node_modules/vitest/vitest.mjs");
const jest = join(cwd, "../../node_modules/jest/bin/jest.js");
const jestConfig = { rootDir: cwd, testRegex: "jest.case.js", transform: {}, testTimeout: 60_000 };

test.for([
  ["Vitest's forks", [vitest, "run", "--pool=forks"], /Tests +2 passed/],
  ["Vitest's threads", [vitest, "run", "--pool=threads"], /Tests +2 passed/],
  ["node:test", ["--test", "--test-reporter=tap", "node.case.js"], /# pass 2/],
  ["Jest", ["--experimental-vm-modules", jest, "--config", JSON.stringify(jestConfig)], /2 passed/],
])(
  "a control plane works under %s, which then exits",
  { timeout: 150_000 },
  async ([, args, passed]) => {
    const options = { cwd, env: { PATH: process.env.PATH, NO_COLOR: "1" }, timeout: 140_000 };
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, options);
    expect(stdout + stderr).toMatch(passed);
  },
);
