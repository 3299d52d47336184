// Plans as a reviewer gets them: against a base, as a comment, and past a conflict.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatComment } from "../../dist/cli/rollout/output/plan-markdown.js";
import { formatSummary } from "../../dist/cli/rollout/output/plan-summary.js";
import { formatPlan } from "../../dist/cli/rollout/output/plan-text.js";
import { lineDiff } from "../../dist/report/plan/line-diff.js";
import { planPage } from "../../dist/report/plan-page.js";
import { plannedObject, planOf } from "../report/samples.ts";
import { slipway, tempFolder } from "../support/cli.ts";
import { openBare, outcomes, resultFor, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const PLAIN = new Proxy({}, { get: () => (text) => text });
const commentOn = (plan) => formatComment(plan, { target: "prod", hasDiffs: true });
const annotated = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, annotations },
});

describe("--base", () => {
  function planBetween(base, head, ...flags) {
    const cwd = tempFolder({ "base.yaml": yamlOf(base), "head.yaml": yamlOf(head) });
    return slipway(["plan", "-f", "head.yaml", "--base", "base.yaml", ...flags], { cwd });
  }
  const monitor = (port) => ({
    apiVersion: "monitoring.example.com/v1",
    kind: "Monitor",
    metadata: { name: "probe", namespace: "elsewhere" },
    spec: { port },
  });
  const hook = annotated(o.configMap("hook"), { "helm.sh/hook": "pre-install,pre-upgrade" });
  const base = [o.deployment("web"), o.configMap("old"), monitor(80), hook];

  test.each([[[]], [["--name", "app", "--prune"]]])(
    "finds no change between equal inputs, whatever they take for granted (%j)",
    async (flags) => {
      const { code, stdout, stderr } = await planBetween(base, base, "--exit-code", ...flags);
      expect(code, stderr).toBe(0);
      expect(stdout).toContain("Plan: 3 unchanged, 1 skipped.");
      expect(stderr).toContain("no CRD for Monitor.monitoring.example.com");
    },
  );

  test("shows what is new, changed and gone, and says when nothing would be pruned", async () => {
    const head = [o.deployment("web"), o.configMap("new"), monitor(81)];
    const pruned = await planBetween(base, head, "--name", "app", "--prune", "-o", "json");
    expect(outcomes(JSON.parse(pruned.stdout))).toMatchObject({
      web: "unchanged",
      new: "created",
      probe: "changed",
      old: "deleted",
    });
    const { stdout, stderr } = await planBetween(base, head, "--summary");
    expect(stderr).toContain("Only the base has ConfigMap default/old");
    expect(stdout).toContain("changed   Monitor elsewhere/probe");
    expect(stdout).not.toContain(".spec.port");
  });

  test.each([
    ["empty", [], /^Target/],
    ["broken", [{ ...o.configMap("a"), dta: {} }], /base cannot be applied.*base\.yaml:\d/],
  ])("takes a base that is %s", async (_, given, warning) => {
    const { code, stdout, stderr } = await planBetween(given, [o.configMap("a")], "-o", "markdown");
    expect([code, stderr]).toEqual([0, expect.stringMatching(warning)]);
    expect(stdout).toContain("- **created** `ConfigMap default/a`");
  });
});

test("a conflict hides neither what would be deleted nor the diffs of what it blocks", async () => {
  const t = await openBare();
  const later = (value) =>
    annotated(o.configMap("later", { a: value }), { "argocd.argoproj.io/sync-wave": "1" });
  const options = { name: "app", prune: true };
  await t.apply([o.configMap("first"), later("before"), o.configMap("stale")], options);
  await t.edit(o.configMap("first"), { data: { a: "theirs" } });
  t.writes.length = 0;
  const plan = await t.plan([o.configMap("first"), later("afterwards")], options);

  expect(t.writes).toEqual([]);
  expect(outcomes(plan)).toEqual({ first: "conflict", later: "blocked" });
  expect(resultFor(plan, "later").intended).toBe("changed");
  expect(plan.unpruned).toMatchObject([{ name: "stale", intended: "deleted" }]);
  const whole = [formatPlan(plan, PLAIN), commentOn(plan), planPage(plan)];
  for (const text of whole) expect(text).toContain("afterwards");
  for (const text of [...whole, formatSummary(plan, PLAIN)])
    expect(text).toMatch(/Needs attention.*blocked, then deleted.*\/stale/s);
});

test.each([
  [{ outcome: "kept", message: "it holds data" }],
  [{ outcome: "blocked", intended: "kept", message: "it waits", notes: ["it holds data"] }],
])("the short forms say why an object is kept: %j", (verdict) => {
  const plan = planOf([plannedObject("a", verdict)]);
  expect(formatSummary(plan, PLAIN)).toContain("ConfigMap shop/a (it holds data)");
  expect(commentOn(plan)).toContain("kept** `ConfigMap shop/a`: `it holds data`");
});

test("a terminal shows all of a new object", async () => {
  const t = await openBare();
  const env = Array.from({ length: 300 }, (_, index) => ({ name: `V${index}`, value: "1" }));
  const plan = await t.plan([o.deployment("web", { container: { env } })]);
  expect(formatPlan(plan, PLAIN)).toContain("V299");
  const crd = o.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "jars.example.com", {
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Jar", plural: "jars" },
      versions: Array.from({ length: 9 }, (_, index) => ({
        name: `v${index + 1}`,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: "object" } },
      })),
    },
  });
  expect(formatPlan(await t.plan([crd]), PLAIN)).toContain("name: v9");
});

test("the two sides of a diff never look alike, and a long line is shown where it differs", () => {
  const piece = fc.constantFrom("a", " ", "\t", "    ", "\n", "\u00a0", "\u200b", "x".repeat(3000));
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  const differ = fc.property(text, text, (before, after) => {
    fc.pre(before !== after);
    const lines = lineDiff(before, after);
    const side = (sign) =>
      lines.filter((it) => it[0] === sign).map((it) => it.slice(1).replace(/\s+/g, " ").trimEnd());
    const isReordered = lines.some((it) => it[0] === " ");
    const spacesOnly = before.replace(/ +/g, " ") === after.replace(/ +/g, " ");
    if (!isReordered && !spacesOnly) expect(side("-")).not.toEqual(side("+"));
  });
  fc.assert(differ, { seed: 1, numRuns: 300 });
  const long = (middle) => "x".repeat(5000) + middle + "y".repeat(5000);
  expect(lineDiff(long("old"), long("new"))).toEqual([
    expect.stringMatching(/^-…x{60}oldy{60}…$/),
    expect.stringMatching(/^\+…x{60}newy{60}…$/),
  ]);
  expect(lineDiff("a\nb\n", "a\nb")).toContain("+\\ No newline at the end");
});

describe("a comment", () => {
  const change = (after, path = ".data.a") => ({ path, change: "added", after, owners: [] });

  test.each([3, 300, 5000])("on %i large objects fits, and says what it left out", (length) => {
    const changes = [change("語\n".repeat(3000))];
    const objects = Array.from({ length }, (_, index) => plannedObject(`m${index}`, { changes }));
    const warnings = objects.map(({ name }) => `${name} is odd`);
    const gone = plannedObject("gone", { outcome: "deleted" });
    const comment = commentOn(planOf([...objects, gone], [], { warnings }));

    expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
    expect(comment.match(/^- \*\*.*/m)[0]).toBe("- **deleted** `ConfigMap shop/gone`");
    const omitted = (noun) =>
      Number(comment.match(`([\\d,]+) ${noun}s?[,.]`)?.[1].replace(",", "") ?? 0);
    const shown = (text) => comment.split(text).length - 1;
    expect(shown("<details>") + omitted("diff")).toBe(length);
    expect(shown("- **created**") + omitted("other change")).toBe(length);
    expect(shown(" is odd") + omitted("warning")).toBe(length);
    expect(shown("lines left out)")).toBe(shown("<details>"));
  });

  test("keeps all of users' text within code", () => {
    const pieces = ["`", "``", "```", "\n", "\r", "\u001b", "@ann", "</details>", "|", "~~~", " "];
    const hostile = fc.array(fc.constantFrom(...pieces)).map((it) => `${it.join("")}@ann`);
    const staysCode = fc.property(hostile, (text) => {
      const object = plannedObject(text, {
        outcome: "failed",
        message: text,
        notes: [text],
        changes: [change(text.repeat(20), text)],
      });
      const comment = commentOn(planOf([object], [], { warnings: [text], error: text }));
      const outside = comment
        .replace(/^```diff\n.*?^ {0,3}```+$/gms, "")
        .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
      expect(outside).not.toMatch(/[@`|~]/);
      expect(outside.split("</details>")).toHaveLength(2);
      expect(comment).not.toMatch(/(?!\n)\p{Cc}/u);
    });
    fc.assert(staysCode, { seed: 1 });
  });
});
