import fc from "fast-check";
import { expect, test } from "vitest";
import {
  EVERYTHING,
  formatKey,
  formatSelector,
  fromLabelSelector,
  labelKeyProblems,
  labelValueProblems,
  matchesSelector,
  NOTHING,
  parseKey,
  parseSelector,
} from "../src/index.js";

test.each([
  [" ", ""],
  ["b == 1 ,\ta!=2,!c", "a!=2,b==1,!c"],
  ["x in (b,a,b),x", "x in (a,b),x"],
  ["x notin ()", "x notin ()"],
  ["x in (a,,)", "x in (,a)"],
  ["in in (in),notin=", "in in (in),notin="],
  ["example.com/n>007,n<9", "example.com/n>007,n<9"],
])("%j is %j", (text, canonical) => {
  expect(formatSelector(parseSelector(text))).toBe(canonical);
});

test.each([
  ["=a", 0, "found '=', expected: !, identifier, or 'end of string'"],
  ["a,", 2, "found '', expected: identifier after ','"],
  ["a=b c", 4, "found 'c', expected: ',' or 'end of string'"],
  ["!a=b", 2, "found '=', expected: ',' or 'end of string'"],
  ["a b", 2, "unable to parse requirement: found 'b', expected: in, notin, =, ==, !=, gt, lt"],
  ["a \u001b", 2, "found '\\u001b'"],
  ["a in b", 5, "found 'b' expected: '('"],
  ["a in (", 6, "found '', expected: ',', ')' or identifier"],
  ["a in (b,", 8, "found '', expected: ',', or identifier"],
  ["a in (b", 7, "found '', expected: ',' or ')'"],
  ["a=(", 2, "found '(', expected: identifier"],
  ["a,-b", 2, '<nil>: Invalid value: "-b": name part must consist of'],
  ["a in (b,c-)", 8, 'values[1][a]: Invalid value: "c-"'],
  ["a>9223372036854775808", 2, "the value must be an integer"],
])("%j fails at position %i", (text, position, reason) => {
  const error = { code: "SELECTOR_SYNTAX", position, reason: expect.stringContaining(reason) };
  expect(() => parseSelector(text)).toThrow(expect.objectContaining(error));
});

test("text means what its clauses say, however it is spaced, and so does its printed form", () => {
  const key = fc.constantFrom("a", "in", "constructor");
  const value = fc.constantFrom("", "1", "2", "notin");
  const integer = (text) => (/^\d$/.test(text ?? "") ? Number(text) : Number.NaN);
  const clause = fc
    .tuple(key, value, value)
    .chain(([k, v, w]) =>
      fc.constantFrom(
        [[k], (labels) => labels.has(k)],
        [["!", k], (labels) => !labels.has(k)],
        [[k, "=", v], (labels) => labels.get(k) === v],
        [[k, "==", v], (labels) => labels.get(k) === v],
        [[k, "!=", v], (labels) => labels.get(k) !== v],
        [[k, " in", "(", v, ",", w, ")"], (labels) => [v, w].includes(labels.get(k))],
        [[k, " notin", "(", v, ",", w, ")"], (labels) => ![v, w].includes(labels.get(k))],
        [[k, ">", "1"], (labels) => integer(labels.get(k)) > 1],
        [[k, "<", "2"], (labels) => integer(labels.get(k)) < 2],
      ),
    );
  const space = fc.constantFrom("", " ", "\t\r\n");
  const agrees = fc.property(
    fc.array(clause, { maxLength: 3 }),
    space,
    fc.array(fc.tuple(key, value)),
    (clauses, gap, pairs) => {
      const selector = parseSelector(clauses.map(([tokens]) => tokens.join(gap)).join(`${gap},`));
      const expected = clauses.every(([, holds]) => holds(new Map(pairs)));
      expect(matchesSelector(selector, Object.fromEntries(pairs))).toBe(expected);
      expect(parseSelector(formatSelector(selector))).toEqual(selector);
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});

test("integers are compared exactly, and only within 64 bits", () => {
  const selector = parseSelector("n>9007199254740992");
  const values = ["9007199254740992", "+9007199254740993", "9223372036854775808", "1e30"];
  expect(values.map((n) => matchesSelector(selector, { n }))).toEqual([false, true, false, false]);
});

test("the structured form gives the same selector as text", () => {
  const selector = fromLabelSelector({
    matchLabels: { e: "1" },
    matchExpressions: [
      { key: "a", operator: "In", values: ["2", "1"] },
      { key: "b", operator: "NotIn", values: ["1"] },
      { key: "c", operator: "Exists" },
      { key: "d", operator: "DoesNotExist", values: [] },
    ],
  });
  expect(selector).toEqual(parseSelector("a in (1,2),b notin (1),c,!d,e=1"));
});

test("an absent selector matches nothing, and is never printed as one that matches everything", () => {
  expect([fromLabelSelector(undefined), fromLabelSelector({})]).toEqual([NOTHING, EVERYTHING]);
  expect([matchesSelector(NOTHING), matchesSelector(EVERYTHING)]).toEqual([false, true]);
  expect(() => parseSelector(formatSelector(NOTHING))).toThrow();
});

test.each([
  [{ app: "web" }, "app"],
  [{ matchLabels: { version: 1 } }, "matchLabels[version]"],
  [{ matchLabels: { "a b": "c" } }, "matchLabels"],
  [{ matchExpressions: {} }, "matchExpressions"],
  [{ matchExpressions: [null] }, "matchExpressions[0]"],
  [{ matchExpressions: [{ key: "a", operator: "in" }] }, "matchExpressions[0].operator"],
  [{ matchExpressions: [{ key: "a", operator: "In" }] }, "matchExpressions[0].values"],
  [
    { matchExpressions: [{ key: "a", operator: "Exists", values: ["b"] }] },
    "matchExpressions[0].values",
  ],
])("%j is refused at %s", (selector, field) => {
  expect(() => fromLabelSelector(selector)).toThrow(
    expect.objectContaining({ code: "INVALID_SELECTOR", field }),
  );
});

test("labels are checked in the API server's words", () => {
  expect([labelKeyProblems("example.com/A_b"), labelValueProblems("")]).toEqual([[], []]);
  expect(labelKeyProblems(`/${"a".repeat(64)}`)).toEqual([
    "prefix part must be non-empty",
    "name part must be no more than 63 characters",
  ]);
  expect(labelKeyProblems("a/b/c")).toEqual([expect.stringMatching(/^a qualified name must/)]);
  expect(labelValueProblems("a b")).toEqual([
    "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')",
  ]);
});

test("a key splits at its first slash", () => {
  expect(parseKey("a/b/c")).toEqual({ namespace: "a", name: "b/c" });
  expect(formatKey(parseKey("node"))).toBe("/node");
});

test("a key of millions of parts is refused for its length", () => {
  expect(() => parseSelector(`${"a.".repeat(5_000_000)}a/b`)).toThrow(
    expect.objectContaining({ code: "SELECTOR_SYNTAX" }),
  );
});

test("a long list matches exactly its values", () => {
  const numbers = Array.from({ length: 100 }, (_, number) => number);
  const listed = numbers.filter((number) => number % 3 === 1);
  const selector = parseSelector(`n in (${listed})`);
  expect(numbers.filter((n) => matchesSelector(selector, { n: String(n) }))).toEqual(listed);
});

test("a long list of values is read as it is now, not as it was when first seen", () => {
  const values = [..."abcdefghijklmnopqrst"];
  const selector = { requirements: [{ key: "zone", op: "in", values }] };
  const matching = () => [..."atuz"].filter((zone) => matchesSelector(selector, { zone }));
  expect(matching()).toEqual(["a", "t"]);
  values.shift();
  values.push("u");
  expect(matching()).toEqual(["t", "u"]);
});
