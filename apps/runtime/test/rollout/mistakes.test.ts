import { expect, test } from "vitest";
import { slipway, tempFolder } from "../support/cli.ts";
import { onEveryTarget, outcomes, unique, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

onEveryTarget((open) => {
  test("once an impossible name is corrected, prune and delete work again", async () => {
    const t = await open();
    const options = { name: "app", prune: true };
    const mistakes = ["a/b", "..", "%NAME%", "two\nlines"].map((name) => o.configMap(name));
    const input = [o.configMap("old"), ...mistakes, o.inNamespace("x/y", o.configMap("lost"))];
    const { objects } = await t.apply(input, options);
    expect(objects.filter(({ outcome }) => outcome === "failed")).toHaveLength(5);

    const corrected = await t.apply([o.configMap("new")], options);
    expect(outcomes(corrected)).toEqual({ new: "created", old: "deleted" });
    expect(outcomes(await t.deleteNamed("app"))).toEqual({ new: "deleted" });
  });

  test.each([[[]], [null]])(
    "an aggregated role with the rules %j leaves them to its controller",
    async (rules) => {
      const t = await open();
      const name = unique();
      const role = (fields) =>
        o.object("rbac.authorization.k8s.io/v1", "ClusterRole", name, fields);
      const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { joins: name } }] };
      const input = [role({ aggregationRule, rules })];
      await t.apply(input);
      await t.applyAs("clusterrole-aggregation-controller", role({ rules: o.role("any").rules }));
      expect(outcomes(await t.apply(input))).toEqual({ [name]: "unchanged" });
    },
  );

  test("delete -f keeps an object whose annotation lacks its quotes", async () => {
    const t = await open();
    await t.create(o.configMap("dear"));
    const manifest = o.annotated(o.configMap("dear"), { "slipway.dev/keep": true });
    expect(outcomes(await t.deleteListed([manifest]))).toEqual({ dear: "kept" });
  });
});

test("an empty variable in the shell does not widen what get shows", async () => {
  const cwd = tempFolder();
  const input = yamlOf([o.configMap("here"), o.inNamespace("kube-system", o.configMap("there"))]);
  await slipway(["apply", "-f", "-"], { cwd, input });
  const { stdout } = await slipway(["get", "cm", "-n", "", "-o", "json"], { cwd });
  expect(JSON.parse(stdout).items.map((it) => it.metadata.name)).toEqual(["here"]);
  expect(await slipway(["get", "cm", ""], { cwd })).toMatchObject({ code: 2, stdout: "" });
});
