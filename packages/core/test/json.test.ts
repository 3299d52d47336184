import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { getOwn, isJsonObject, jsonEqual, setOwn } from "../src/index.js";

test("jsonEqual agrees with Node's deep equality", () => {
  // Few leaves and keys, so that equal pairs are common.
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 1, "1"),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("0", "a", "constructor"), tie("value"), { maxKeys: 2 }),
    ),
  }));
  const agrees = fc.property(value, value, (a, b) => {
    const [left, right] = JSON.parse(JSON.stringify([a, b]));
    expect(jsonEqual(left, right)).toBe(isDeepStrictEqual(left, right));
    expect(jsonEqual(left, a)).toBe(true);
  });
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});

test("the order of keys is free and the order of items is not", () => {
  expect(jsonEqual({ a: 1, b: 2 }, { b: 2, a: 1 })).toBe(true);
  expect(jsonEqual([1, 2], [2, 1])).toBe(false);
});

test.each(["__proto__", "constructor"])("%s is an ordinary key", (key) => {
  const object = {};
  expect(getOwn(object, key)).toBeUndefined();
  setOwn(object, key, { a: 1 });
  expect(JSON.stringify(object)).toBe(`{"${key}":{"a":1}}`);
  expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
});

test("lists and null are not objects", () => {
  expect([{}, [], null, "a"].map(isJsonObject)).toEqual([true, false, false, false]);
});
