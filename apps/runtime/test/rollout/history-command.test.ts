import { expect, test } from "vitest";
import { slipway, tempFolder } from "../support/cli.ts";
import { outcomes, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const NAME = ["--name", "app"];
const app = (version) => o.configMap("app", { version: String(version) });

function inFolder() {
  const cwd = tempFolder();
  const run = (args, input) => slipway([...args, "--workers", "0"], { cwd, input });
  async function json(args, input) {
    const { code, stdout } = await run([...args, "-o", "json"], input);
    return { code, ...JSON.parse(stdout) };
  }
  const apply = (objects, ...args) => json(["apply", "-f", "-", ...args], yamlOf(objects));
  return { run, json, apply };
}

test("--rollback-on-failure exits 1 with one document, and the other commands show what it left", async () => {
  const { run, json, apply } = inFolder();
  await apply([app(1)], ...NAME, "--message", "red\u001b[31m");
  const failed = await apply([app(2), o.invalid("bad")], ...NAME, "--rollback-on-failure");
  expect([failed.code, outcomes(failed)]).toEqual([1, { app: "changed", bad: "failed" }]);
  expect(failed.rollback).toMatchObject({ to: 1, objects: [{ name: "app", outcome: "changed" }] });

  expect(await json(["list", "-A", "-n", "other"])).toEqual({
    code: 0,
    rollouts: [{ name: "app", namespace: "default", revision: 3, outcome: "succeeded" }],
  });
  expect((await run(["history", ...NAME])).stdout).toMatch(/^1 .* succeeded +red\\u001b\[31m$/m);
  expect(await json(["status", ...NAME])).toMatchObject({ code: 0, state: "ready", revision: 3 });

  await apply([app(9)], "--field-manager", "other", "--on-conflict", "force");
  const drifted = await run(["status", ...NAME]);
  expect([drifted.code, drifted.stdout]).toEqual([
    3,
    expect.stringContaining('.data.version: "9" → "1" (owned by other)'),
  ]);
  const planned = await json([
    "rollback",
    ...NAME,
    "--dry-run",
    "--exit-code",
    "--on-conflict",
    "force",
  ]);
  expect(planned).toMatchObject({ code: 3, to: 1, objects: [{ changes: [{ before: "9" }] }] });
  const comment = await run(["rollback", ...NAME, "--dry-run", "-o", "markdown"]);
  expect([comment.code, comment.stdout]).toEqual([1, expect.stringMatching(/^#.*<details/ms)]);
  expect(comment.stdout).toMatch(/^Target: .*going back to revision \d/m);
});

test("a rollback that meets a conflict says how to reach the same revision again", async () => {
  const { run, apply } = inFolder();
  await apply([app(1)], ...NAME);
  await apply([app(2)], ...NAME);
  await apply([app(3)], "--field-manager", "rival", "--on-conflict", "force");
  const { code, stderr } = await run(["rollback", ...NAME]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("run it with --to 1.")]);
});

test("a rollback can be rehearsed", async () => {
  const { json, apply } = inFolder();
  const web = (pod) => o.deployment("web", { replicas: 1, pod });
  await apply([web({ serviceAccountName: "absent" })], ...NAME);
  await apply([web({})], ...NAME);
  expect(await json(["rollback", ...NAME, "--dry-run", "--rehearse"])).toMatchObject({
    code: 1,
    to: 1,
    objects: [{ outcome: "failed", message: expect.stringContaining('"absent" not found') }],
  });
});

test.each([
  [2, "apply -f - --rollback-on-failure", "needs --name"],
  [2, "apply -f - --name app --rollback-on-failure --watch", "cannot be used with"],
  [2, "rollback --name app --to 0", "whole number"],
  [2, "rollback --name app -o html", "Add --dry-run"],
  [2, "rollback --name app --rehearse", "Add --dry-run"],
  [2, "rollback --name app --dry-run --rehearse --no-wait", "cannot be used with"],
  [2, "rollback --name app --dry-run --summary -o json", "Drop it, or -o json"],
  [2, "history", "--name"],
  [1, "status --name app", "There is no rollout app in default"],
  [2, "get all web", "several kinds"],
])("exit %i: %s", async (code, command, message) => {
  const result = await inFolder().run(command.split(" "), "");
  expect(result).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
});

test("get all lists a category, and blame dates each manager and folds the status away", async () => {
  const { run, json, apply } = inFolder();
  await apply([o.deployment("web", { replicas: 1 }), o.service("web"), app(1)]);
  const all = (await run(["get", "all"])).stdout;
  expect(all).toMatch(/^service\/web +ClusterIP.*^deployment\.apps\/web +1\/1/ms);
  const kinds = (await json(["get", "all", "-A"])).items.map(({ kind }) => kind);
  expect(new Set(kinds)).toEqual(new Set(["Service", "Deployment"]));

  const folded = await run(["blame", "deploy/web"]);
  expect(folded.stdout).toMatch(/^slipway \(apply\) +\d{4}-\d\d-\d\dT/m);
  expect([folded.stdout.includes(".status."), folded.stderr]).toEqual([
    false,
    expect.stringContaining("--status"),
  ]);
  expect((await run(["blame", "deploy/web", "--status"])).stdout).toContain(".status.replicas");
  expect((await json(["blame", "deploy/web"])).fields.map(({ path }) => path)).toContain(
    ".status.replicas",
  );
});
