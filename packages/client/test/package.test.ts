import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

const here = import.meta.dirname;

test("the types accept a strict program, and catch its mistakes", () => {
  const tsc = join(here, "../../../node_modules/.bin/tsc");
  const { status, stdout } = spawnSync(tsc, ["-p", join(here, "types")], { encoding: "utf8" });
  expect([status, stdout]).toEqual([0, ""]);
});

test("a bundle has only the kinds that it imports", () => {
  const stdin = { contents: 'export { Secret } from "@slipway/client/kinds";', resolveDir: here };
  const [{ text }] = buildSync({ stdin, bundle: true, format: "esm", write: false }).outputFiles;
  expect(text.match(/"plural": "\w+"/g)).toEqual(['"plural": "secrets"']);
});

test("importing the package loads no library and none of Node's modules", () => {
  const { metafile } = buildSync({
    entryPoints: [join(here, "../dist/index.js")],
    bundle: true,
    splitting: true,
    format: "esm",
    packages: "external",
    outdir: "unused",
    write: false,
    metafile: true,
  });
  const loaded = new Set(["unused/index.js"]);
  for (const name of loaded) {
    for (const { path, kind } of metafile.outputs[name]?.imports ?? []) {
      if (kind !== "dynamic-import") loaded.add(path);
    }
  }
  expect([...loaded].filter((name) => !name.startsWith("unused/"))).toEqual(["@slipway/core"]);
});
