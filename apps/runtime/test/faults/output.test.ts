import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { slipway, startSlipway, tempFolder } from "../support/cli.ts";
import { configMap } from "../support/plane.ts";

const CUT = { code: 1, stderr: expect.stringMatching(/error: The output is incomplete \(E/) };

function manifests() {
  const items = ["a", "b", "c"].map((name, group) =>
    configMap(name, { k: "v" }, { annotations: { "slipway.dev/group": `${group}` } }),
  );
  return tempFolder({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
}

async function stored(cwd) {
  const { items } = JSON.parse((await slipway(["get", "cm", "-o", "json"], { cwd })).stdout);
  return items.map(({ metadata }) => metadata.name);
}

const toFullDisk = ["sh", "-c", 'exec "$@" > /dev/full', "sh"];

test
  .runIf(existsSync("/dev/full"))
  .each([
    ["get", "namespaces", "-o", "yaml"],
    ["plan", "-f", "all.json", "--exit-code"],
    ["get", "--help"],
    ["--version"],
  ])("%s %s exits 1 on a full disk", async (...args) => {
  expect(await slipway(args, { cwd: manifests(), wrapper: toFullDisk })).toMatchObject(CUT);
});

test.runIf(existsSync("/dev/full"))("an apply whose output is lost still finishes", async () => {
  const cwd = manifests();
  const result = await slipway(["apply", "-f", "all.json"], { cwd, wrapper: toFullDisk });
  expect(result).toMatchObject(CUT);
  expect(result.stderr.match(/incomplete/g)).toHaveLength(1);
  expect(await stored(cwd)).toEqual(["a", "b", "c"]);
});

test("a short write is not taken for a whole one", async () => {
  const wrapper = ["sh", "-c", 'ulimit -f 1; exec "$@" > plan.html', "sh"];
  const args = ["plan", "-f", "all.json", "-o", "html"];
  expect(await slipway(args, { cwd: manifests(), wrapper })).toMatchObject(CUT);
});

test("a closed pipe is no failure, and does not stop a rollout", async () => {
  const cwd = manifests();
  const { child, exited } = startSlipway(["apply", "-f", "all.json"], { cwd });
  child.stdout.destroy();
  expect(await exited).toMatchObject({ code: 0, stderr: expect.not.stringContaining("error") });
  expect(await stored(cwd)).toEqual(["a", "b", "c"]);
});
