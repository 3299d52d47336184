import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(root, path), "utf8");
const folders = [
  "apps/runtime",
  ...readdirSync(join(root, "packages")).map((it) => `packages/${it}`),
];

test("the root repeats the third-party dependencies that an install from git needs", () => {
  const needed = folders
    .flatMap((folder) =>
      Object.entries(JSON.parse(read(`${folder}/package.json`)).dependencies ?? {}),
    )
    .filter(([name]) => !name.startsWith("@slipway/"));
  const { dependencies } = JSON.parse(read("package.json"));
  expect(dependencies).toEqual(Object.fromEntries(needed));
  for (const [name, range] of needed) expect(dependencies[name]).toBe(range);
});

test.each([
  ["apps/runtime/src/rollout/plan/a.ts", 'import { a } from "../../kinds/kind.js";', true],
  ["apps/runtime/src/rollout/plan/a.ts", 'import type { A } from "../../engine/engine.js";', false],
  ["apps/runtime/src/capacity/a.ts", 'await import("../store/store.js");', false],
  ["apps/runtime/src/pool/a.ts", 'export * from "@slipway/client/kinds";', false],
  ["apps/runtime/src/pool/a.ts", 'import "../../../../packages/core/src/index.js";', false],
  ["apps/runtime/src/unlisted/a.ts", "export const a = 1;", false],
  ["apps/runtime/src/cli/a.ts", 'import "../unlisted/a.js";', false],
  ["packages/unlisted/src/a.ts", "export const a = 1;", false],
  ["packages/fifo/src/a.ts", 'import {\n  a,\n} from "@slipway/dep-tree";', false],
  ["packages/fifo/src/a.ts", 'import "node:fs";', false],
  ["packages/fifo/src/a.ts", 'import "js-yaml";', false],
  ["packages/fifo/src/a.ts", 'import { a } from "@slipway/core";', true],
  ["packages/client/src/a.ts", 'import "node:fs";\nimport "js-yaml";', true],
])("whether %s may have %j is %s", (file, source, isAllowed) => {
  const folder = mkdtempSync(join(tmpdir(), "slipway-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const it of folders)
    cpSync(join(root, it, "package.json"), join(folder, it, "package.json"));
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), source);
  const script = join(root, "tools/check-imports.js");
  const { status, stderr } = spawnSync(process.execPath, [script], { cwd: folder });
  expect([status, stderr.includes(file)]).toEqual(isAllowed ? [0, false] : [1, true]);
});
