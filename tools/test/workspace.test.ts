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
  ["apps/runtime/src/rollout/plan/a.ts", "../../engine/engine.js", false],
  ["apps/runtime/src/rollout/plan/a.ts", "@slipway/client", true],
  ["apps/runtime/src/capacity/a.ts", "../remote/remote-cluster.js", false],
  ["packages/fifo/src/a.ts", "@slipway/dep-tree", false],
  ["packages/fifo/src/a.ts", "node:fs", false],
  ["packages/fifo/src/a.ts", "@slipway/core", true],
])("the linter decides whether %s may import %s", (file, specifier, isAllowed) => {
  const folder = mkdtempSync(join(tmpdir(), "slipway-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(root, "biome.json"), join(folder, "biome.json"));
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), `export { a } from "${specifier}";\n`);
  const args = ["lint", "--vcs-enabled=false", file];
  const { status, stderr } = spawnSync(join(root, "node_modules/.bin/biome"), args, {
    cwd: folder,
  });
  expect([status, /noRestrictedImports|noNodejsModules/.test(stderr)]).toEqual(
    isAllowed ? [0, false] : [1, true],
  );
});
