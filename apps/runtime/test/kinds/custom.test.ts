import { schemasFromOpenApi } from "@slipway/smd-merge/kubernetes";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileCondition, ExpressionError } from "../../src/cel/program.js";
import { compileJsonPath } from "../../src/columns/json-path.js";
import { customOpenApi } from "../../src/openapi/v3.js";
import { define, definition, widget, widgetKind, write } from "./helpers.js";

const withRule = (schema, rule) => ({ ...schema, "x-kubernetes-validations": [{ rule }] });
const NUMBERS = { type: "array", items: { type: "integer" } };
const countTo = (length) => Array.from({ length }, (_, index) => index);

test("a null is dropped, unless it comes from an apply", () => {
  const kind = widgetKind({ type: "object" });
  expect(kind.decode(widget(null)).object).not.toHaveProperty("spec");
  expect(kind.decode(widget(null), { keepsNulls: true }).object).toHaveProperty("spec", null);
});

test("__proto__ and constructor are keys like any other", async () => {
  const map = { type: "object", additionalProperties: { type: "integer", default: 1 } };
  const kind = widgetKind(withRule(map, "self.size() == 2 && self.constructor == 2"));
  const { object, faults } = await write(
    kind,
    widget(JSON.parse('{"__proto__":null,"constructor":2}')),
  );
  expect(faults).toEqual([]);
  expect(JSON.stringify(object.spec)).toBe('{"__proto__":1,"constructor":2}');
});

test("a rule may use semver", async () => {
  const schema = withRule({ type: "string" }, "isSemver(self)");
  expect(await define(schema)).toMatchObject({ faults: [], warnings: [] });
  expect((await write(widgetKind(schema), widget("1.2.3"))).faults).toEqual([]);
  const { faults } = await write(widgetKind(schema), widget("x"));
  expect(faults).toEqual([expect.stringContaining("failed rule: isSemver(self)")]);
});

test.each([
  "self.all(a, self.all(b, self.all(c, true))) || true",
  `['ab']${".map(s, s + s)".repeat(40)}.size() == 1`,
  `[[1]]${".map(s, s + s)".repeat(40)}[0].all(x, true)`,
])("endless work is cut short: %s", async (rule) => {
  const { faults } = await write(widgetKind(withRule(NUMBERS, rule)), widget(countTo(2000)));
  expect(faults).toEqual([expect.stringContaining("actual cost limit exceeded")]);
});

test("a long list can be mapped and filtered", async () => {
  const rule = "self.map(x, x + 1).filter(x, x % 2 == 0).size() == 10000";
  expect(
    (await write(widgetKind(withRule(NUMBERS, rule)), widget(countTo(20_000)))).faults,
  ).toEqual([]);
});

test("a condition gives true, false, or the reason why neither", () => {
  const isReady = compileCondition("self.status.conditions.exists(c, c.type == 'Ready')");
  expect(isReady({ status: { conditions: [{ type: "Ready" }] } })).toBe(true);
  expect(isReady({ status: { conditions: [] } })).toBe(false);
  expect(isReady({})).toEqual({ error: "no such key: status" });
  expect(() => compileCondition(`${"(".repeat(100)}true${")".repeat(100)}`)).toThrow(
    ExpressionError,
  );
});

test.each([
  "self.items.filter(it, it > 0) != null",
  "self.?items.optMap(it, string(it[0])).orValue(null) == '1'",
])("a condition may put null in the place of any value: %s", (source) => {
  expect(compileCondition(source)({ items: [1] })).toBe(true);
});

test("transformMapEntry refuses a second key of the same number", () => {
  const hasTwo = compileCondition("self.transformMapEntry(i, v, {uint(v): i}).size() == 2");
  expect(hasTwo([1, 2])).toBe(true);
  expect(hasTwo([1, 1])).toEqual({ error: "insert failed: key already exists" });
});

test("any text is either a condition or an ExpressionError", () => {
  const tokens = fc.constantFrom(
    ..."self . ? [ ] ( ) , a 1 'x' all optMap == has { } :".split(" "),
  );
  const isHandled = fc.property(fc.array(tokens, { maxLength: 9 }), (parts) => {
    try {
      return compileCondition(`self${parts.join("")}`)({ a: [1] }) !== undefined;
    } catch (error) {
      return error instanceof ExpressionError;
    }
  });
  fc.assert(isHandled, { seed: 1, numRuns: 1000 });
});

test("a JSONPath of plain names finds what indexing finds", () => {
  const names = fc.array(fc.constantFrom("a", "b.c", "d-e/f", "constructor"), { minLength: 1 });
  const agrees = fc.property(names, (path) => {
    const value = path.reduceRight((inner, name) => ({ [name]: inner }), 7);
    const text = path.map((name) => `.${name.replace(".", "\\.")}`).join("");
    expect(compileJsonPath(text)(value)).toEqual([7]);
    expect(compileJsonPath(`${text}.constructor`)(value)).toEqual([]);
  });
  fc.assert(agrees, { seed: 1 });
});

test("the OpenAPI document of a definition is complete in itself", () => {
  const document = customOpenApi([definition(NUMBERS)], "example.com/v1");
  expect(Object.keys(document.paths)).toEqual(["/apis/example.com/v1/widgets/{name}"]);
  expect(schemasFromOpenApi(document).typeOf("example.com/v1", "Widget")).toBeDefined();
  for (const [, name] of JSON.stringify(document).matchAll(/"#\/components\/schemas\/(.*?)"/g)) {
    expect(document.components.schemas).toHaveProperty([name]);
  }
});
