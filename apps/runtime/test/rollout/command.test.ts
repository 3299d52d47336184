import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyRollout } from "../../dist/rollout/apply.js";
import { eventually, slipway, startSlipway, tempFolder } from "../support/cli.ts";
import { refusal, startFaultyProxy } from "../support/faulty-proxy.ts";
import { connect } from "../support/plane.ts";
import { manifestsOf, onEveryTarget, outcomes, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const SHOP = join(import.meta.dirname, "../../examples/shop");
const outcomesIn = ({ stdout }) => outcomes(JSON.parse(stdout));
const said = (running, text) => eventually(() => expect(running.output.stderr).toContain(text));

test("the example is planned, applied, found unchanged and deleted", async () => {
  const cwd = tempFolder();
  const run = (...args) => slipway([...args, "--name", "shop"], { cwd });
  const plan = await run("plan", "-f", SHOP, "--exit-code");
  expect([plan.code, readdirSync(cwd)]).toEqual([3, []]);
  expect(plan.stdout).toMatch(
    /Group 1\n {2}created {3}Job shop\/migrate \(predicted\)[\s\S]*Plan: 11 created\./,
  );
  expect(plan.stdout).not.toContain(btoa("only-an-example"));

  const applied = await run("apply", "-f", SHOP);
  expect(applied).toMatchObject({ code: 0, stderr: expect.stringMatching(/nothing really runs/) });
  expect(applied.stdout).toMatch(
    /StatefulSet shop\/db[\s\S]*Job shop\/migrate[\s\S]*Deployment shop\/web[\s\S]*11 created/,
  );
  expect(await run("plan", "-f", SHOP, "--exit-code")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/11 unchanged/),
  });
  expect(await run("delete")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/9 deleted, 2 kept/),
  });
});

test.each([
  ["apply -f - --prune", /--prune needs --name/],
  ["apply -f - --timeout 5", /such as 90s/],
  ["apply -f - --name Shop", /lower-case/],
  ["apply -f absent.yaml", /no such file/],
  ["plan -f - --live x --context y", /cannot be used with/],
  ["delete", /--name or -f/],
  ["apply -f - --annotate ConfigMap/a", /ConfigMap\/a.*KIND\/NAME:KEY=VALUE/],
  ["apply -f - --annotate ConfigMap/a:not/a/key=1", /KIND\/NAME:KEY=VALUE/],
  ["apply -f - --max-deletes -1", /whole number/],
])("slipway %s exits with 2 and leaves no trace", async (line, stderr) => {
  const cwd = tempFolder();
  const input = yamlOf([o.configMap("a")]);
  expect(await slipway(line.split(" "), { cwd, input })).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(stderr),
  });
  expect(existsSync(join(cwd, ".slipway"))).toBe(false);
});

test("a plan from an export shows a diff of lines and a conflict, with users' text made harmless", async () => {
  const script = (last) => ["#!/bin/sh", "# a long comment ".repeat(5), last].join("\n");
  const owning = (manager, key) => ({
    manager,
    operation: "Apply",
    apiVersion: "v1",
    fieldsType: "FieldsV1",
    fieldsV1: { "f:data": { [`f:${key}`]: {} } },
  });
  const managedFields = [owning("slipway", "run"), owning("tuner", "size")];
  const live = o.withMetadata(o.configMap("job", { run: script("echo old"), size: "2" }), {
    namespace: "default",
    managedFields,
  });
  const cwd = tempFolder({
    "live.yaml": yamlOf([live]),
    "app.yaml": yamlOf([o.configMap("job", { run: script("echo \u001b[2J"), size: "1" })]),
  });
  const { code, stdout } = await slipway(
    ["plan", "-f", "app.yaml", "--live", "live.yaml", "--exit-code"],
    { cwd },
  );
  expect(code).toBe(1);
  expect(stdout).toContain('.data.size is owned by tuner: it is "2", and the manifest has "1"');
  expect(stdout).toMatch(/- echo old\n +\+ echo \\u001b\[2J/);
});

test("the flags for charts reach the rollout", async () => {
  const cwd = tempFolder();
  const hook = o.helmHook("pre-install,pre-upgrade", o.configMap("hook"));
  const run = (line, objects = []) =>
    slipway([...line.split(" "), "-n", "shop", "--name", "app", "-o", "json"], {
      cwd,
      input: yamlOf(objects),
    });
  const createOnly = "--annotate secret/*:slipway.dev/create-only=true";
  const first = await run(
    `apply -f - --create-namespace --no-hooks --message hello ${createOnly}`,
    [hook, o.secret("key", { a: "1" })],
  );
  expect(outcomesIn(first)).toEqual({ hook: "skipped", shop: "created", key: "created" });
  const again = await run(`plan -f - --exit-code --adopt one two ${createOnly}`, [
    hook,
    o.secret("key", { a: "2" }),
  ]);
  expect([again.code, outcomesIn(again)]).toEqual([0, { hook: "skipped", key: "unchanged" }]);
  expect(await run("apply -f - --prune --max-deletes 0", [hook])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/allows 0: Secret shop\/key/),
  });
  expect(JSON.parse((await run("delete --dry-run")).stdout).dryRun).toBe(true);
  expect(outcomesIn(await run("delete"))).toEqual({ key: "deleted" });
});

test("after kill -9 on a state folder, running it again finishes the job", async () => {
  const maps = Array.from({ length: 300 }, (_, index) =>
    o.inGroup(index % 30, o.configMap(`map-${index}`)),
  );
  const cwd = tempFolder({ "app.yaml": yamlOf(maps) });
  const args = ["apply", "-f", "app.yaml", "--name", "app"];
  const killed = startSlipway(args, { cwd });
  killed.child.stdout.once("data", () => killed.child.kill("SIGKILL"));
  const reported = (await killed.exited).stdout.match(/map-\d+(?=\n)/g);

  const again = await slipway([...args, "-o", "json"], { cwd });
  expect(again.code).toBe(0);
  expect(Object.keys(outcomesIn(again))).toHaveLength(300);
  for (const name of reported) expect(outcomesIn(again)[name]).toBe("unchanged");
});

onEveryTarget(overHttp, { but: "embedded" });

function overHttp(open) {
  const input = yamlOf([o.gate("gate"), o.inGroup(1, o.configMap("after"))]);
  const start = (t, ...args) =>
    startSlipway(
      [...args, "-f", "-", "--kubeconfig", t.kubeconfigFile, "-n", t.namespace, "-o", "json"],
      { input },
    );

  test("Ctrl-C reports what was done, and --watch then finishes and repairs until the next", async () => {
    const t = await open();
    const first = start(t, "apply");
    await said(first, `Waiting for ConfigMap ${t.namespace}/gate: self.data.open`);
    first.child.kill("SIGINT");
    const interrupted = await first.exited;
    expect([interrupted.code, outcomesIn(interrupted)]).toEqual([
      1,
      { gate: "created", after: "blocked" },
    ]);

    await t.edit(o.gate("gate"), { data: { open: "yes" } });
    const watch = start(t, "apply", "--watch");
    const passes = () =>
      watch.output.stdout
        .trim()
        .split("\n")
        .map((stdout) => outcomesIn({ stdout }));
    await said(watch, "Watching for drift");
    await t.remove(o.configMap("after"));
    await eventually(() =>
      expect(passes()).toEqual([{ gate: "unchanged", after: "created" }, { after: "created" }]),
    );
    watch.child.kill("SIGINT");
    expect((await watch.exited).code).toBe(0);
  });

  test("a rollout gets through 429s, resets, lost replies and stalled watches", async () => {
    const t = await open();
    const faults = [refusal(429, "TooManyRequests", "slow down"), "reset", "lose-reply"];
    const seen = new Set();
    const proxy = await startFaultyProxy(t.kubeconfigFile, ({ method, url, isWatch }) => {
      if (isWatch) return "stall";
      if (seen.has(method + url)) return undefined;
      return faults[seen.add(method + url).size % faults.length];
    });
    const cluster = await connect(proxy.kubeconfigFile);
    const apply = (objects) =>
      applyRollout(manifestsOf(objects), t.options({ cluster, name: "app", prune: true }));
    const maps = ["a", "b", "c"].map((name) => o.inGroup(1, o.configMap(name)));

    const applying = apply([o.gate("gate"), ...maps]);
    await eventually(() => expect(proxy.requests.some(({ isWatch }) => isWatch)).toBe(true));
    await t.edit(o.gate("gate"), { data: { open: "yes" } });
    expect(outcomes(await applying)).toEqual({
      gate: "created",
      a: "created",
      b: "created",
      c: "created",
    });
    expect(outcomes(await apply([o.gate("gate")]))).toEqual({
      gate: "unchanged",
      a: "deleted",
      b: "deleted",
      c: "deleted",
    });
  });
}
