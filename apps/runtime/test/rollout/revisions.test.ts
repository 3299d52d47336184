import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Archive } from "../../dist/rollout/revisions/archive.js";
import { eventually, slipway, tempFolder } from "../support/cli.ts";
import { denied, onEveryTarget, outcomes } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app", prune: true };
const app = (version) => o.configMap("app", { version: String(version) });
const farewell = o.helmHook("pre-delete", o.configMap("farewell"));
const revisionsOf = async (t) => (await t.record()).content.state.revisions;
const historyOf = async (t) =>
  (await revisionsOf(t)).map(({ revision, outcome }) => `${revision} ${outcome}`);
const secretsOf = (t) => t.names("v1", "Secret");

async function newestOf(t) {
  const archive = new Archive(t.cluster, { name: "app", recordNamespace: t.namespace });
  return archive.load((await revisionsOf(t)).at(-1), {});
}

onEveryTarget((open) => {
  test("a run that changes anything, or follows one that did not succeed, is a revision", async () => {
    const t = await open();
    await t.apply([app(1)], { ...APP, message: "the first" });
    expect(await newestOf(t)).toMatchObject({
      message: "the first",
      user: expect.stringMatching(/./),
      manifests: [{ object: app(1), file: "app.yaml", line: 1 }],
    });
    await t.apply([app(1)], APP);
    await t.plan([app(2)], APP);
    await t.apply([app(1), o.invalid("bad")], APP);
    await t.apply([app(1)], APP);

    const stop = new AbortController();
    const applying = t.apply([app(1), o.gate("gate")], {
      ...APP,
      wait: "all",
      signal: stop.signal,
    });
    await eventually(() => expect(t.waits()).not.toEqual([]));
    // This is what a kill would leave.
    expect((await historyOf(t)).at(-1)).toBe("4 interrupted");
    stop.abort(new Error("stop"));
    await applying;
    await t.apply([app(1)], APP);
    expect(await historyOf(t)).toEqual([
      "1 succeeded",
      "2 failed",
      "3 succeeded",
      "4 interrupted",
      "5 succeeded",
    ]);
    expect(await secretsOf(t)).toEqual([1, 2, 3, 4, 5].map((it) => `slipway-app-r${it}`));

    await t.deleteNamed("app");
    expect(await secretsOf(t)).toEqual([]);
  });

  test("a write that turns out to change nothing leaves no revision", async () => {
    const t = await open();
    await t.apply([app(1)], APP);
    // As if a webhook put the value back.
    t.intercept = async ({ method, name, args }) => {
      if (method !== "apply" || name !== "app") return undefined;
      return t.cluster.apply(args[0], { ...args[1], data: app(1).data }, args[2]);
    };
    expect(outcomes(await t.apply([app(2)], APP))).toEqual({ app: "unchanged" });
    expect([await historyOf(t), await secretsOf(t)]).toEqual([["1 succeeded"], ["slipway-app-r1"]]);
  });

  test("ten are kept, and the last that succeeded", async () => {
    const t = await open();
    for (let version = 1; version <= 13; version++)
      await t.apply([version <= 2 ? app(version) : o.invalid("bad")], APP);
    const numbers = [2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13];
    expect((await revisionsOf(t)).map(({ revision }) => revision)).toEqual(numbers);
    expect(await secretsOf(t)).toEqual(numbers.map((it) => `slipway-app-r${it}`).sort());
  });

  test("a large one is split, and a Secret of another namespace loses its values", async () => {
    const t = await open();
    const elsewhere = o.namespace();
    const large = [1, 2, 3].map((it) =>
      o.configMap(`large-${it}`, { noise: randomBytes(500_000).toString("base64") }),
    );
    const foreign = o.inNamespace(
      elsewhere.metadata.name,
      o.secret("foreign", { key: "not for here" }),
    );
    await t.apply([...large, elsewhere, foreign, o.secret("local", { key: "for here" })], APP);
    expect(await secretsOf(t)).toEqual(["local", "slipway-app-r1", "slipway-app-r1.2"]);
    const { manifests } = await newestOf(t);
    expect(manifests.map(({ object }) => object.data)).toEqual([
      ...large.map(({ data }) => data),
      undefined,
      { key: "(hidden)" },
      { key: btoa("for here") },
    ]);
    expect(manifests[4].lacksValues).toBe(true);
  });

  test("the released rights are enough: a revision that is refused is a warning", async () => {
    const t = await open();
    t.intercept = async ({ method, kind, name }) => {
      const isOfRecord = name === "slipway-app" && method !== "patch" && method !== "apply";
      const isOfInput = kind === "ConfigMap" && name !== "slipway-app" && method !== "list";
      if (method !== "discover" && !isOfRecord && !isOfInput) throw denied();
    };
    const upgrade = o.helmHook("pre-upgrade", o.configMap("upgrade"));
    const run = async (version) =>
      outcomes(await t.apply([app(version), upgrade, farewell], APP)).upgrade;
    expect([await run(1), await run(1), await run(2)]).toEqual(["skipped", "skipped", "created"]);
    expect(t.warnings()).toEqual(
      [1, 2].map((it) =>
        expect.stringMatching(`revision ${it} are not stored, so delete cannot run its hooks`),
      ),
    );
    expect(outcomes(await t.deleteNamed("app"))).toEqual({ app: "deleted", upgrade: "deleted" });
    expect([await t.record(), t.warnings().at(-1)]).toEqual([
      undefined,
      expect.stringMatching(/delete hooks .* cannot run/),
    ]);
  });

  test("the rollout's own new Secrets are served by a quota before the revision is", async () => {
    const t = await open();
    let room = 1;
    t.intercept = async ({ method, kind }) => {
      if (method === "apply" && kind === "Secret" && room-- <= 0) throw denied("exceeded quota");
    };
    const report = await t.apply([app(1), o.inGroup(1, o.secret("key", { a: "1" }))], APP);
    expect([outcomes(report).key, await historyOf(t)]).toEqual(["created", ["1 succeeded"]]);
  });

  test("a Secret that only has a revision's name is left alone", async () => {
    const t = await open();
    const namesake = await t.create(o.secret("slipway-app-r1", { mine: "1" }));
    await t.apply([app(1)], APP);
    await t.deleteNamed("app");
    expect(await t.get(namesake)).toEqual(namesake);
  });

  test.each([
    [/it is missing/, (t, secret) => t.remove(secret)],
    [/it is damaged/, (t, secret) => t.edit(secret, { data: { part: btoa("x") } })],
    [/version 2, which is newer/, (t, secret) => t.edit(secret, { data: { version: btoa("2") } })],
  ])("a delete does not go without its hooks unasked: %s", async (message, spoil) => {
    const t = await open();
    await t.apply([app(1), farewell], APP);
    await spoil(t, o.secret("slipway-app-r1"));
    await expect(t.deleteNamed("app")).rejects.toThrow(message);
    expect(outcomes(await t.deleteNamed("app", { hooks: false }))).toEqual({ app: "deleted" });
  });
});

test("a record of format 2 and a revision of format 1 open whole", async () => {
  const fixture = join(import.meta.dirname, "../fixtures/record-format-2");
  const state = join(tempFolder(), "state");
  cpSync(fixture, state, { recursive: true });
  async function run(...args) {
    const { stdout } = await slipway([...args, "--name", "shop", "--state", state, "-o", "json"]);
    return outcomes(JSON.parse(stdout));
  }
  expect(await run("apply", "-f", `${fixture}.yaml`)).toEqual({
    settings: "unchanged",
    farewell: "skipped",
  });
  expect(await run("delete")).toEqual({ settings: "deleted", farewell: "created" });
});
