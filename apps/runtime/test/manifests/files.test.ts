import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { readManifests } from "../../dist/manifests/read-manifests.js";
import { tempFolder } from "../support/cli.ts";

const manifest = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${name}"}\n`;
const names = async (...args) =>
  (await readManifests(...args)).map((it) => it.object.metadata.name);
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8 with a mark", Buffer.from(`\uFEFF${manifest("é")}`)],
  ["UTF-16 as PowerShell writes it", utf16(`\uFEFF${manifest("é").replaceAll("\n", "\r\n")}`)],
  ["big-endian UTF-16", utf16(`\uFEFF${manifest("é")}`).swap16()],
])("%s reads the same from a file and from stdin", async (_, bytes) => {
  expect(await names([tempFolder({ "a.yaml": bytes })])).toEqual(["é"]);
  expect(await names(["-"], { stdin: Readable.from([bytes]) })).toEqual(["é"]);
});

test.each([
  ["UTF-16 without a mark", { "a.yaml": utf16(manifest("a")) }, /a.yaml:1: .*UTF-16/],
  ["Latin-1", { "a.yaml": Buffer.from(manifest("é"), "latin1") }, /a.yaml:3: .*not valid UTF-8/],
  [
    "a kustomization",
    { "kustomization.yaml": "resources: []" },
    /kubectl kustomize \S+ \| slipway/,
  ],
  ["a chart", { "Chart.yaml": "name: a", "templates/a.yaml": "{{" }, /^[^\n]*helm template[^\n]*$/],
  ["no objects", { "a.yaml": "# nothing", "b.txt": manifest("b") }, /no objects found/],
])("%s is refused with its cause", async (_, files, message) => {
  await expect(readManifests([tempFolder(files)])).rejects.toThrow(message);
});

test("folders are read in byte order, recursively, without hidden folders", async () => {
  const files = ["2.yaml", "10.yml", "a.yaml", "B/c.yaml", ".dot.yaml", ".git/x.yaml", "d.YAML"];
  const folder = tempFolder(Object.fromEntries(files.map((file) => [file, manifest(file)])));
  symlinkSync(join(folder, "B"), join(folder, "linked"));
  const warnings = [];
  const found = await names([folder], { onWarning: (text) => warnings.push(text) });
  expect(found).toEqual([".dot.yaml", "10.yml", "2.yaml", "B/c.yaml", "a.yaml"]);
  expect(warnings).toEqual([expect.stringContaining("d.YAML"), expect.stringContaining("linked")]);
});

test("a file named outright may have any ending, and counts once", async () => {
  const folder = tempFolder({ "a.txt": manifest("a"), "b.yaml": manifest("b") });
  expect(await names([join(folder, "a.txt"), join(folder, "b.yaml"), folder])).toEqual(["a", "b"]);
});

test("every problem is reported at once", async () => {
  const folder = tempFolder({
    "a.yaml": "a: b: c",
    "b.yaml": manifest("b"),
    "c.yaml": "kind: Pod",
  });
  const error = await readManifests([folder, join(folder, "absent")]).catch((thrown) => thrown);
  expect(error.problems).toEqual(
    ["a.yaml:1:", "c.yaml:1:", "absent: no such file"].map((it) => expect.stringContaining(it)),
  );
});
