import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { formatPlan } from "../../dist/cli/rollout/output/plan-text.js";
import { colorsFor } from "../../dist/cli/terminal.js";
import { openBare } from "./harness.ts";
import * as o from "./objects.ts";

const textOf = (plan) => stripVTControlCharacters(formatPlan(plan, colorsFor(process.stdout)));

test("a list whose items only change places is shown as reordered", async () => {
  const t = await openBare();
  const web = (...names) =>
    o.deployment("web", { container: { env: names.map((name) => ({ name, value: "1" })) } });
  await t.apply([web("A", "B")]);
  const plan = await t.plan([web("B", "A")]);
  expect(plan.objects[0].changes).toMatchObject([{ change: "modified", reordered: true }]);
  expect(textOf(plan)).toMatch(/~ \S+\.env \(reordered\): .*A.*B.* → .*B.*A/);
});

test("a conflict names its file and line", async () => {
  const t = await openBare();
  await t.create(o.configMap("settings", { a: "theirs" }));
  const plan = await t.plan([o.configMap("settings")]);
  expect(textOf(plan)).toContain("! app.yaml:1: .data.a is owned by other");
});
