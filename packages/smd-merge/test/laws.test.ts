import { apply, ConflictError, FieldSet, Schema, update } from "@slipway/smd-merge";
import fc from "fast-check";
import { expect, test } from "vitest";

const RUNS = { seed: 7, numRuns: 200 };

const text = { scalar: "string" };
const port = {
  fields: [
    { name: "port", type: { scalar: "numeric" } },
    { name: "protocol", type: text, default: "TCP" },
    { name: "name", type: text },
  ],
};
const associative = (elementType, keys) => ({
  list: { elementType, elementRelationship: "associative", keys },
});
const fields = [
  { name: "labels", type: { map: { elementType: text } } },
  { name: "tags", type: associative(text, []) },
  { name: "args", type: { list: { elementType: text, elementRelationship: "atomic" } } },
  { name: "ports", type: associative({ map: port }, ["port", "protocol"]) },
];
const type = new Schema({ types: [{ name: "root", map: { fields } }] }).type("root");

const word = fc.constantFrom("a", "b", "__proto__", "constructor", "<😀>", "～");
const ports = fc.record({ port: fc.nat(3), name: word }, { requiredKeys: ["port"] });
const objects = fc
  .record(
    {
      labels: fc.array(fc.tuple(word, word), { minLength: 1 }).map(Object.fromEntries),
      tags: fc.uniqueArray(word, { minLength: 1 }),
      args: fc.array(word, { maxLength: 2 }),
      ports: fc.uniqueArray(ports, { minLength: 1, selector: (item) => item.port }),
    },
    { requiredKeys: [] },
  )
  .map((object) => type.validate(JSON.parse(JSON.stringify(object), frozen)));

/** Any write to an input then throws. */
function frozen(_key, value) {
  return Object.freeze(value);
}

const states = fc
  .array(fc.tuple(fc.constantFrom("one", "two", "updater"), objects), { maxLength: 4 })
  .map((steps) =>
    steps.reduce(
      (state, [manager, object]) =>
        (manager === "updater" ? update : apply)(state, object, { manager, force: true }),
      { object: type.validate(null), managers: new Map() },
    ),
  );

const owned = ({ managers }) => [...managers].map(([name, { fields }]) => [name, [...fields]]);

test("applying again changes nothing and meets no conflict", () => {
  const holds = fc.property(states, objects, (state, config) => {
    const once = apply(state, config, { manager: "new", force: true });
    const twice = apply(once, config, { manager: "new" });
    expect(twice.object).toBe(once.object);
    expect(owned(twice)).toEqual(owned(once));
  });
  fc.assert(holds, RUNS);
});

test("applying and then withdrawing leaves the fields of other managers", () => {
  const holds = fc.property(states, objects, (state, config) => {
    const applied = apply(state, config, { manager: "new", force: true });
    const withdrawn = apply(applied, type.validate({}), { manager: "new" });
    const { modified, removed } = applied.object.compare(withdrawn.object);
    expect(withdrawn.managers.has("new")).toBe(false);
    for (const [name, { fields }] of applied.managers) {
      if (name === "new") continue;
      expect([...fields.leaves().intersection(modified.union(removed))]).toEqual([]);
    }
  });
  fc.assert(holds, RUNS);
});

test("the conflicts of an apply are the fields that forcing it takes", () => {
  const holds = fc.property(states, objects, (state, config) => {
    const forced = apply(state, config, { manager: "new", force: true });
    const taken = [...state.managers].flatMap(([name, { fields }]) => {
      const kept = forced.managers.get(name)?.fields ?? FieldSet.empty;
      return [...fields.difference(kept)].map((path) => [name, path]);
    });
    let conflicts = [];
    try {
      apply(state, config, { manager: "new" });
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      conflicts = error.conflicts;
    }
    expect(conflicts.map(({ manager, elements }) => [manager, elements])).toEqual(taken);
  });
  fc.assert(holds, RUNS);
});

const elements = fc.oneof(
  word,
  fc.nat(1),
  fc.constantFrom("<", 1.5, 1e-7, true, null).map((value) => ({ value })),
  word.map((value) => ({ key: [{ name: "name", value }] })),
);
const paths = fc.array(fc.array(elements, { minLength: 1, maxLength: 3 }), { maxLength: 30 });
const texts = (list) => new Set([...list].map((path) => JSON.stringify(path)));

test("FieldsV1 round-trips, whatever order the paths came in", () => {
  const holds = fc.property(paths, (list) => {
    const encoded = JSON.stringify(FieldSet.from(list).toFieldsV1());
    expect(texts(FieldSet.fromFieldsV1(JSON.parse(encoded)))).toEqual(texts(list));
    expect(FieldSet.from(list.toReversed()).toFieldsV1Text()).toBe(encoded);
  });
  fc.assert(holds, RUNS);
});

test("set algebra agrees with filtering lists of paths", () => {
  const startsWith = (path, prefix) =>
    texts([prefix]).has(JSON.stringify(path.slice(0, prefix.length)));
  const holds = fc.property(paths, paths, (a, b) => {
    const [left, right] = [FieldSet.from(a), FieldSet.from(b)];
    const inB = (path) => texts(b).has(JSON.stringify(path));
    const belowB = (path) => b.some((prefix) => startsWith(path, prefix));
    const above = (list, path) =>
      list.some((to) => to.length > path.length && startsWith(to, path));
    const where = (keep) => texts(a.filter(keep));
    expect(texts(left.union(right))).toEqual(texts([...a, ...b]));
    expect(texts(left.intersection(right))).toEqual(where(inB));
    expect(texts(left.difference(right))).toEqual(where((path) => !inB(path)));
    expect(texts(left.recursiveDifference(right))).toEqual(where((path) => !belowB(path)));
    expect(texts(left.within(right))).toEqual(where((path) => belowB(path) || above(b, path)));
    expect(texts(left.leaves())).toEqual(where((path) => !above(a, path)));
    expect(left.isSubsetOf(right)).toBe(a.every(inB));
    expect(a.map((path) => right.has(path))).toEqual(a.map(inB));
    expect(left.size).toBe(texts(a).size);
  });
  fc.assert(holds, RUNS);
});

test("a long list in any order has the fields of its items", () => {
  const tags = Array.from(
    { length: 1000 },
    (_, n) => `${["😀", "～", "a"][n % 3]}${(n * 7) % 1000}`,
  );
  const expected = FieldSet.from(tags.map((value) => ["tags", { value }]));
  const fields = type.validate({ tags: [...tags, tags[0]] }, { allowDuplicates: true }).fields();
  expect(fields.toFieldsV1Text()).toBe(expected.toFieldsV1Text());
});
