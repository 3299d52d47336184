import fc from "fast-check";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { parseManifests } from "../../dist/manifests/parse-manifests.js";

const HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n";

const parse = (text) => parseManifests(text, "in.yaml");
const specOf = (text) => parse(HEAD + text).manifests[0]?.object.spec;
const names = (text) => parse(text).manifests.map(({ object }) => object.metadata.name);
const json = (name) => JSON.stringify({ apiVersion: "v1", kind: "Thing", metadata: { name } });

describe("scalars mean what they mean to kubectl", () => {
  test.each([
    ...["y", "Y", "yes", "Yes", "YES", "on", "On", "true", "TRUE"].map((text) => [text, true]),
    ...["n", "N", "no", "No", "OFF", "off", "false", "False"].map((text) => [text, false]),
    ...["~", "null", "Null", "NULL", ""].map((text) => [text, null]),
    ...[
      "yEs",
      "nULL",
      "12:30",
      "1:30:00",
      "1e999",
      "1,000",
      "_1",
      "=",
      ".",
      "e3",
      "0x",
      "1.2.3",
    ].map((text) => [text, text]),
    ...["2024-01-02", "2024-01-02T03:04:05Z"].map((text) => [text, text]),
    ["0755", 493],
    ["0o14", 12],
    ["0O14", 12],
    ["089", 89],
    ["0x1F", 31],
    ["-0x1F", -31],
    ["0b101", 5],
    ["1_000", 1000],
    ["+7", 7],
    ["1e3", 1000],
    ["1.0", 1],
    ["1.10", 1.1],
    [".5", 0.5],
    ["9007199254740991", Number.MAX_SAFE_INTEGER],
    ["'yes'", "yes"],
    ['"0755"', "0755"],
    ["!!str 1", "1"],
    ["!!int '1'", 1],
    ["!!binary aMOpbGxv", "héllo"],
    ["!unknown text", "text"],
  ])("%s is %j", (text, value) => {
    expect(specOf(`spec: ${text}`)).toStrictEqual(value);
  });

  test("keys that are not strings become strings, with a warning when that changes them", () => {
    const { manifests, warnings } = parse(`${HEAD}spec:\n  on: 1\n  010: 2\n  80: 3\n  0.1: 4`);
    expect(manifests[0].object.spec).toEqual({ true: 1, 8: 2, 80: 3, 0.1: 4 });
    expect(warnings).toEqual([
      expect.stringMatching(/^in.yaml:5: the key on /),
      expect.stringMatching(/^in.yaml:6: the key 010 /),
    ]);
  });

  test("__proto__ is an ordinary key", () => {
    expect(JSON.stringify(specOf("spec: {__proto__: {a: 1}}"))).toBe('{"__proto__":{"a":1}}');
  });

  test("the bounds of a CRD's schema may be beyond 2^53", () => {
    const crd = HEAD.replace("Thing", "CustomResourceDefinition");
    expect(parse(`${crd}maximum: 9223372036854775807`).problems).toEqual([]);
  });
});

describe("structure", () => {
  test.each([
    ["{a: 5, <<: *b}", { a: 1 }, 1],
    ["{<<: *b, a: 5}", { a: 5 }, 0],
    ["{<<: [*b, *d]}", { a: 1 }, 0],
    ["{<<: *b, <<: *d}", { a: 2 }, 0],
    ['{"<<": 1}', { "<<": 1 }, 0],
    ["{a: {x: 1}, a: {z: 2}}", { a: { z: 2 } }, 1],
  ])("%s is %j", (text, spec, warnings) => {
    const result = parse(`${HEAD}b: &b {a: 1}\nd: &d {a: 2}\nspec: ${text}`);
    expect(result.manifests[0].object.spec).toEqual(spec);
    expect(result.warnings).toHaveLength(warnings);
  });

  test("brackets and quotes may continue without extra indentation", () => {
    const text = 'spec:\n  args: [\n  "a",\n"b"\n  ]\n  note: "one\n  two"\n  after: 1';
    expect(specOf(text)).toEqual({ args: ["a", "b"], note: "one two", after: 1 });
  });

  test("CRLF gives block scalars plain newlines", () => {
    const text = `${HEAD}spec: |\n  a\n  b\n`.replaceAll("\n", "\r\n");
    expect(parse(text).manifests[0].object.spec).toBe("a\nb\n");
  });

  test.each([
    [
      "empty documents",
      `---\n# nothing\n--- # why\n${json("a")}\n---\nnull\n---\n${json("b")}\n---`,
    ],
    ["concatenated JSON", `${json("a")}${json("b")}`],
    ["JSON lines", `${json("a")}\n${json("b")}\n`],
    [
      "JSON indented with tabs",
      `${JSON.stringify(JSON.parse(json("a")), null, "\t")}\n${json("b")}`,
    ],
    ["text after the end marker", `${json("a")}\n...\n${json("b")}`],
    ["a List", `kind: List\nitems: [${json("a")}, ${json("b")}]\n---\nkind: List\nitems:`],
  ])("%s lose no object", (_, text) => {
    expect(parse(text).problems).toEqual([]);
    expect(names(text)).toEqual(["a", "b"]);
  });

  test("the items of a typed list take its type", () => {
    const [{ object }] = parse(
      "apiVersion: v1\nkind: PodList\nitems: [metadata: {name: a}]",
    ).manifests;
    expect(object).toEqual({ apiVersion: "v1", kind: "Pod", metadata: { name: "a" } });
  });

  test("whatever a YAML or JSON writer quotes comes back as it was", () => {
    const values = fc.jsonValue({ maxDepth: 3 }).map((value) => {
      const small = (_, item) => (typeof item === "number" ? Math.trunc(item) % 1e9 : item);
      return JSON.parse(JSON.stringify(value, small));
    });
    const roundTrips = fc.property(values, fc.boolean(), (spec, isJson) => {
      const object = { ...JSON.parse(json("a")), spec };
      const text = isJson ? JSON.stringify(object, null, 1) : dump(object);
      expect(parse(text).manifests.map((manifest) => manifest.object)).toEqual([object]);
    });
    fc.assert(roundTrips, { seed: 1, numRuns: 300 });
  });
});

describe("problems name the file and line", () => {
  const bomb = Array.from(
    { length: 12 },
    (_, n) => `k${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  );
  test.each([
    [`${HEAD}spec: .inf`, /:4: JSON has no number/],
    [`${HEAD}spec: 9007199254740993`, /:4: .*beyond 2\^53/],
    [`${HEAD}spec: {~: 1}`, /:4: a key must be text/],
    [`${HEAD}spec:\n\ta: 1`, /:5: .*tab/],
    [`${HEAD}spec: "open\nmore: 1\n`, /:5: a quote or bracket above is still open/],
    [`${HEAD}a: &x 1\n---\n${HEAD}b: *x`, /:9: this alias has no anchor/],
    [`${HEAD}spec: {{ .Values.spec }}`, /:4: .*helm template/],
    [`${HEAD}k0: &a0 text\n${bomb.join("\n")}`, /aliases expand to more than/],
    [`${HEAD}spec: ${"[".repeat(5000)}`, /:4: .*(nest|depth)/i],
    [`${HEAD}---\n{}`, /:5: apiVersion is missing/],
    [`\`\`\`yaml\n${HEAD}\`\`\``, /Line 1 is a Markdown fence/],
    [HEAD.replace("kind: ", "kind:\u00A0"), /Line 2 has a no-break space/],
    [`// note\n${JSON.stringify(JSON.parse(json("a")), null, 2)}`, /Line 1 is a comment/],
    ["just text", /:1: expected an object/],
    [`[${json("a")}]`, /:1: expected an object, not a list/],
    ["kind: List\nitems:\n- kind: List\n  items: []", /:3: a List cannot hold a List/],
    ["apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a", /:4: generateName/],
    ["apiVersion: v1\nkind: Pod\nmetadata:\n  name: 123", /:4: metadata.name must be a string/],
    ["apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", /kubectl kustomize/],
  ])("%j", (text, problem) => {
    expect(parse(text).problems).toEqual([expect.stringMatching(problem)]);
  });

  test("a syntax error never quotes the text, which may be a secret", () => {
    expect(parse(`${HEAD}data:\n  password: hunter2: x`).problems.join()).not.toContain("hunter2");
  });

  test("lineOf finds fields, list items, and the nearest parent of what is absent", () => {
    const item =
      "- apiVersion: v1\n  kind: Pod\n  metadata: {name: b}\n  spec:\n    list:\n    - a: 1\n    - a: 2\n      b: 3";
    const [, second] = parse(`${HEAD}---\nkind: List\nitems:\n${item}`).manifests;
    expect(second.line).toBe(7);
    expect(second.lineOf(["spec", "list", 1, "b"])).toBe(14);
    expect(second.lineOf(["spec", "absent"])).toBe(10);
  });
});
