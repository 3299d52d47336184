import { formatPath } from "@slipway/smd-merge";
import fc from "fast-check";
import { expect, test } from "vitest";
import { covers, parseYieldPaths } from "../../dist/rollout/objects/yield-paths.js";

const name = fc.constantFrom("a", "b", "a-b", "x.io/c");
const item = fc.constantFrom("web", 'say "hi", [you]', 80).map((value) => ({
  key: [
    { name: "name", value },
    { name: "protocol", value: "TCP" },
  ],
}));
const path = fc
  .tuple(name, fc.array(fc.oneof(name, item), { maxLength: 3 }))
  .map(([first, rest]) => [first, ...rest]);

test("a path, printed as conflicts are, covers just the fields that begin with it", () => {
  const agrees = fc.property(
    fc.array(path, { minLength: 1, maxLength: 3 }),
    path,
    fc.constantFrom(",", ", ", "\n"),
    (paths, field, separator) => {
      const parsed = parseYieldPaths(paths.map(formatPath).join(separator));
      const begins = (prefix) => formatPath(field.slice(0, prefix.length)) === formatPath(prefix);
      expect(parsed.map((it) => covers(it, field))).toEqual(paths.map(begins));
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

test.each([
  [".ports[*].port", ["ports", { key: [{ name: "name", value: "web" }] }, "port"], true],
  [".ports[name=web]", ["ports", { key: [{ name: "name", value: "web" }] }, "port"], true],
  [".ports[*].port", ["ports", { key: [{ name: "name", value: "web" }] }, "host"], false],
  [".rules[*]", ["rules"], true],
  [".rules[*].verbs", ["rules"], false],
  [".data.tls", ["data", "tls.crt"], false],
  [".data..dockerconfigjson", ["data", ".dockerconfigjson"], true],
])("whether %s covers %j", (text, field, expected) => {
  expect(covers(parseYieldPaths(text)[0], field)).toBe(expected);
});

test.each([
  ".",
  ".spec.",
  ".spec..replicas",
  ".ports[",
  ".ports[]",
  ".ports[0]",
  ".ports]",
  ".spec.*",
  '.a["b]',
  "[*]",
])("%s is malformed", (text) => {
  expect(parseYieldPaths(text)).toEqual([{ text }]);
});
