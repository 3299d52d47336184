import { expect, test } from "vitest";
import { planPage } from "../../dist/report/plan-page.js";
import { openBare } from "../rollout/harness.ts";
import { count, ESCAPED, expectSelfContained, HOSTILE, plannedObject, planOf } from "./samples.ts";

const boxesIn = (page) => count(page, 'class="box"');
const arrowsIn = (page) => count(page, 'class="arrow');
const many = (length, make) => Array.from({ length }, (_, index) => make(index));

test("every text of the user's stays text, and the page names no address", () => {
  const at = (place) => `${place}${HOSTILE}`;
  const object = plannedObject(at("name"), {
    apiVersion: at("apiVersion"),
    kind: at("kind"),
    namespace: at("namespace"),
    outcome: "conflict",
    message: at("message"),
    file: at("file"),
    conflicts: [{ path: at("contested"), owner: at("rival"), live: "<img>", resolution: "fail" }],
    changes: [
      {
        path: at("path"),
        change: "modified",
        before: at("before"),
        after: at("after"),
        owners: [at("owner")],
      },
    ],
    handovers: [{ path: at("handed"), from: [at("from")], to: [at("to")] }],
    notes: [at("note")],
  });
  const plan = planOf([object, plannedObject("next")], [[object.id, "next"]], {
    warnings: [at("warning")],
    error: at("error"),
  });
  const page = planPage(plan, { target: at("target") });

  expectSelfContained(page);
  const places = `name apiVersion kind namespace message file contested rival path before after owner
    handed from to note warning error target`;
  for (const place of places.split(/\s+/)) expect(page).toContain(place + ESCAPED);
});

test("characters that hide or reorder text are spelled out", () => {
  const page = planPage(planOf([plannedObject("a\u202eb\u001b[2J")]));
  expect(page).toContain("a\\u202eb\\u001b[2J");
});

test("a Secret's values are hidden when it is created, changed or in conflict", async () => {
  const t = await openBare();
  const secret = (name, password) => {
    return { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { password } };
  };
  await t.apply([secret("changed", "old-value")]);
  await t.create(secret("contested", "old-value"));
  const plan = await t.plan(
    ["created", "changed", "contested"].map((it) => secret(it, "new-value")),
  );
  const page = planPage(plan);

  for (const outcome of ["created", "changed", "conflict"]) expect(page).toContain(`1 ${outcome}`);
  expect(page).toContain(".data.password");
  for (const value of ["old-value", "new-value"]) {
    expect(page).not.toContain(value);
    expect(page).not.toContain(btoa(value));
  }
});

test("conflicts come first, even those that are forced, then failures, then the order", () => {
  const conflicts = (resolution) => [{ path: ".data.a", owner: "helm", resolution }];
  const page = planPage(
    planOf([
      plannedObject("plain"),
      plannedObject("broken", { outcome: "failed" }),
      plannedObject("forced", { outcome: "changed", conflicts: conflicts("force") }),
      plannedObject("contested", { outcome: "conflict", conflicts: conflicts("fail") }),
    ]),
  );
  const landmarks = [...page.matchAll(/<b>shop\/(\w+)|<h2>(Order)/g)].map((it) => it[1] ?? it[2]);
  expect(landmarks).toEqual(["contested", "broken", "forced", "Order", "plain"]);
});

test("deletions, replacements and what is at risk need attention too", () => {
  const page = planPage(
    planOf([
      plannedObject("plain"),
      plannedObject("refused", { atRisk: true }),
      plannedObject("replaced", { outcome: "changed", replaced: true }),
      plannedObject("gone", { outcome: "deleted" }),
    ]),
  );
  const landmarks = [...page.matchAll(/<b>shop\/(\w+)|<h2>(Order)/g)].map((it) => it[1] ?? it[2]);
  expect(landmarks).toEqual(["gone", "replaced", "refused", "Order", "plain"]);
});

test("a long value shows the lines that differ, and folds a long diff", () => {
  const lines = many(100, (index) => `line ${index}`).join("\n");
  const edit = {
    path: ".data.a",
    change: "modified",
    before: lines,
    after: lines.replace("50", "fifty"),
    owners: [],
  };
  const edited = planPage(planOf([plannedObject("a", { outcome: "changed", changes: [edit] })]));
  expect(edited).toContain("<del>- line 50\n</del><ins>+ line fifty\n</ins>");
  expect(edited).not.toContain("line 10");

  const addition = { path: ".data.a", change: "added", after: lines, owners: [] };
  const added = planPage(planOf([plannedObject("a", { changes: [addition] })]));
  expect(added).toMatch(/60 more lines<\/summary>.*line 99/s);
});

test("objects that stand alike in the order share a box, which names the pressing ones", () => {
  const maps = many(30, (index) =>
    plannedObject(`map-${index}`, { outcome: index === 29 ? "changed" : "unchanged" }),
  );
  const objects = [...maps, plannedObject("loose"), plannedObject("web", { kind: "Deployment" })];
  const page = planPage(
    planOf(
      objects,
      maps.map(({ id }) => [id, "web"]),
    ),
  );
  expect([boxesIn(page), arrowsIn(page)]).toEqual([3, 1]);
  expect(page).toContain(">~ map-29<");
  expect(page).toContain("and 25 more");
});

test.each([
  [300, "simplified"],
  [10_000, "each box stands for a whole kind"],
])("a chain of %i objects is drawn by kind, and listed whole", (length, remark) => {
  const objects = many(length, (index) => plannedObject(`o${index}`, { kind: `Kind${index % 3}` }));
  const page = planPage(
    planOf(
      objects,
      many(length - 1, (index) => [`o${index}`, `o${index + 1}`]),
    ),
  );
  expect([boxesIn(page), arrowsIn(page), count(page, 'id="object-')]).toEqual([3, 3, length]);
  expect(page).toContain(remark);
});

test("a plan that stopped before any object says why", () => {
  const page = planPage(planOf([], [], { error: "The target is locked." }));
  expect(page).toContain("The target is locked.");
  expect(page).not.toContain("<h2>");
});
