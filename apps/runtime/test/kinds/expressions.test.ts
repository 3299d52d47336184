import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rulesOf } from "../../src/kinds/custom/rules/compile-rules.js";
import { startPlane } from "../support/plane.ts";
import { definition } from "./helpers.ts";

/** What Kubernetes 1.34.3 made of each, in the places below. `costs` are with bounds and without. */
const VERDICTS = JSON.parse(
  readFileSync(join(import.meta.dirname, "../fixtures/expression-verdicts.json"), "utf8"),
);
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";

const text = { type: "string", maxLength: 20 };
const listOf = (items) => ({ type: "array", maxItems: 5, items });
const object = { type: "object", properties: { a: text } };
const properties = {
  s: text,
  ns: { ...text, nullable: true },
  i: { type: "integer" },
  y: { "x-kubernetes-int-or-string": true },
  t: { type: "string", format: "date-time" },
  l: listOf(text),
  n: listOf({ type: "integer" }),
  m: { type: "object", maxProperties: 5, additionalProperties: text },
  o: object,
  lo: listOf(object),
};

const VARIABLES = {
  u: "object.spec.a",
  s: "'a'",
  l: "object.spec.l.map(x, x.a)",
  k: "request.kind",
  q: "quantity('1')",
  o: "object.?a",
  m: "{'a': 1}",
  b: "object.a == 1",
  c: "has(object.a) ? object.a : []",
};

function withRule(rule) {
  return definition({ type: "object", properties, "x-kubernetes-validations": [{ rule }] });
}

function policy(expression) {
  const rule = { apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["pods"] };
  const spec = {
    paramKind: { apiVersion: "v1", kind: "ConfigMap" },
    matchConstraints: { resourceRules: [rule] },
    variables: Object.entries(VARIABLES).map(([name, expression]) => ({ name, expression })),
    validations: [{ expression }],
  };
  return { metadata: { name: "a" }, spec };
}

test.each([
  ["rules", CRDS, withRule],
  ["defaults", CRDS, definition],
  ["policies", POLICIES, policy],
])("CEL in %s is accepted or refused as Kubernetes does", async (name, path, bodyWith) => {
  const { http } = await startPlane();
  const { accepted, refused } = VERDICTS[name];
  const found = { 201: [], 422: [] };
  for (const input of [...accepted, ...refused]) {
    const { code } = await http.send("POST", `${path}?dryRun=All`, bodyWith(input));
    found[code].push(input);
  }
  expect(found).toEqual({ 201: accepted, 422: refused });
});

const withoutBounds = (schema) =>
  JSON.parse(JSON.stringify(schema), (key, value) => (key.startsWith("max") ? undefined : value));

test.each(Object.entries(VERDICTS.costs))("%s costs what Kubernetes estimates", (rule, costs) => {
  const bounded = { type: "object", properties, "x-kubernetes-validations": [{ rule }] };
  const estimate = (schema) => Math.min(rulesOf(schema)[0].condition.cost, 1e15);
  expect([bounded, withoutBounds(bounded)].map(estimate)).toEqual(costs);
});

test("a message that Kubernetes cannot bound is refused", async () => {
  const { http } = await startPlane();
  const rule = { rule: "self.i < 9", messageExpression: "'is ' + string(self.i)" };
  const crd = definition({ type: "object", properties, "x-kubernetes-validations": [rule] });
  expect((await http.send("POST", CRDS, crd)).body.message).toContain(
    "messageExpression: Forbidden: estimated messageExpression cost exceeds budget by factor of more than 100x",
  );
});

test("a rule that builds ever larger types is still answered", async () => {
  const { http } = await startPlane();
  const nested = `[1]${".map(x, {x: x})".repeat(60)}`;
  const reply = await http.send("POST", CRDS, withRule(`${nested} == ${nested} + [1]`));
  expect(reply.body.message).toContain("found no matching overload for '_+_'");
});
