import fc from "fast-check";
import { expect, test } from "vitest";
import {
  BiMultimap,
  EVERYTHING,
  formatKey,
  matchesSelector,
  NOTHING,
  parseKey,
  parseSelector,
} from "../src/index.js";

/** Tests every pair, every time. */
class Model {
  objects = new Map();
  selectors = new Map();

  matches({ key, labels }, { key: owner, selector, allNamespaces }) {
    return (
      (allNamespaces || key.namespace === owner.namespace) && matchesSelector(selector, labels)
    );
  }
  pairs() {
    return [...this.objects].flatMap(([objectId, object]) =>
      [...this.selectors]
        .filter(([, each]) => this.matches(object, each))
        .map(([id]) => pair(objectId, id)),
    );
  }
}

const pair = (objectId, selectorId) => `${objectId} ${selectorId}`;
const ids = (keys) => keys.map(formatKey).sort();
const minus = (a, b) => a.filter((item) => !b.includes(item)).sort();

const SIDES = {
  objects: {
    put: (index, { key, labels }) => index.put(key, labels),
    delete: "delete",
    keepOnly: "keepOnly",
    has: "has",
    read: "reverseSelect",
    pairOf: (own, other) => pair(formatKey(own), formatKey(other)),
  },
  selectors: {
    put: (index, { key, selector, allNamespaces }) =>
      index.putSelector(key, selector, { allNamespaces }),
    delete: "deleteSelector",
    keepOnly: "keepOnlySelectors",
    has: "hasSelector",
    read: "select",
    pairOf: (own, other) => pair(formatKey(other), formatKey(own)),
  },
};

const key = fc.record({
  namespace: fc.constantFrom("", "x", "x", "x"),
  name: fc.nat(24).map(String),
});
const clause = fc.constantFrom(
  "a=1",
  "a==1",
  "a in (1,2)",
  "a!=1",
  "a",
  "!a",
  "b=2",
  "b>1",
  "b<3",
  "b notin (2,3)",
  "constructor",
);
const write = fc.record({
  key,
  labels: fc.dictionary(fc.constantFrom("a", "b", "constructor"), fc.constantFrom("1", "2", "3")),
  selector: fc.option(
    fc.array(clause, { maxLength: 3 }).map((clauses) => parseSelector(clauses.join())),
    { nil: NOTHING },
  ),
  allNamespaces: fc.boolean(),
});
const operation = fc.record({
  side: fc.constantFrom("objects", "selectors"),
  action: fc.constantFrom(...Array(30).fill("put"), ...Array(9).fill("delete"), "keepOnly"),
  write,
  listed: fc.array(key, { maxLength: 40, size: "max" }),
});

/** Applies an operation to both, and returns the pairs that the index says appeared and vanished. */
function perform(index, model, { side, action, write, listed }) {
  const methods = SIDES[side];
  const pairs = (others) => others.map((other) => methods.pairOf(write.key, other)).sort();
  if (action === "put") {
    model[side].set(formatKey(write.key), write);
    const { added, removed, kept } = methods.put(index, write);
    expect(ids([...added, ...kept])).toEqual(ids(index[methods.read](write.key)));
    return [pairs(added), pairs(removed)];
  }
  if (action === "delete") {
    model[side].delete(formatKey(write.key));
    return [[], pairs(index[methods.delete](write.key))];
  }
  for (const id of minus([...model[side].keys()], ids(listed))) model[side].delete(id);
  return [
    [],
    index[methods.keepOnly](listed)
      .map((each) => methods.pairOf(...each))
      .sort(),
  ];
}

test("matches, reported changes and queries agree with testing every pair", () => {
  const agrees = fc.property(fc.array(operation, { maxLength: 120, size: "max" }), (operations) => {
    const index = new BiMultimap();
    const model = new Model();
    for (const each of operations) {
      const before = model.pairs();
      const reported = perform(index, model, each);
      const after = model.pairs().sort();
      expect(reported).toEqual([minus(after, before), minus(before, after)]);

      for (const [side, keys] of Object.entries({
        objects: [...index],
        selectors: [...index.selectors()],
      })) {
        const { read, pairOf, has } = SIDES[side];
        expect(ids(keys)).toEqual([...model[side].keys()].sort());
        expect(
          keys.flatMap((own) => index[read](own).map((other) => pairOf(own, other))).sort(),
        ).toEqual(after);
        expect(index[has](each.write.key)).toBe(model[side].has(formatKey(each.write.key)));
      }
      expect([index.size, index.selectorCount]).toEqual([model.objects.size, model.selectors.size]);

      const scope = each.write.allNamespaces ? {} : each.write.key;
      const found = [...model.objects.values()].filter((object) =>
        model.matches(object, each.write),
      );
      expect(ids(index.query(each.write.selector, scope))).toEqual(
        ids(found.map((object) => object.key)),
      );
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: 40 });
});

const [one, two] = [parseKey("ns/one"), parseKey("ns/two")];

test("an unknown key differs from one with no matches", () => {
  const index = new BiMultimap();
  index.put(one);
  expect([index.reverseSelect(one), index.reverseSelect(two), index.select(one)]).toEqual([
    [],
    undefined,
    undefined,
  ]);
});

test("everything and nothing are distinct", () => {
  const index = new BiMultimap();
  index.put(one);
  index.putSelector(one, NOTHING);
  index.putSelector(two, EVERYTHING);
  expect(index.reverseSelect(one)).toEqual([two]);
  expect(index.putSelector(two, NOTHING).removed).toEqual([one]);
});

test("no text in a label makes two label sets alike", () => {
  const index = new BiMultimap();
  index.put(one, { a: "1,b=2" });
  index.put(two, { a: "1", b: "2" });
  expect(index.query(parseSelector("b=2"))).toEqual([two]);
});

test("labels and selectors are copied, and results are fresh", () => {
  const index = new BiMultimap();
  const labels = JSON.parse('{"a": "1", "__proto__": "x"}');
  const selector = { requirements: [{ key: "__proto__", op: "in", values: ["x"] }] };
  index.put(one, labels);
  index.putSelector(one, selector);
  index.put(two, labels);
  labels.a = "2";
  selector.requirements[0].values[0] = "y";
  index.put(two, labels);
  index.select(one).length = 0;
  expect(index.select(one)).toEqual([one, two]);
  expect(index.query(parseSelector("a=1"))).toEqual([one]);
});

test("reads give the item last put, even when its labels did not change", () => {
  const index = new BiMultimap();
  index.putSelector(two, EVERYTHING);
  index.put({ ...one, version: 1 }, { a: "1", b: "2" });
  expect(index.put({ ...one, version: 2 }, { b: "2", a: "1" })).toEqual({
    added: [],
    removed: [],
    kept: [two],
  });
  expect([index.get(one).version, index.select(two)[0].version]).toEqual([2, 2]);
  expect(index.getSelector(two)).toBe(two);
});

test("an undefined label is absent, as it is for matchesSelector", () => {
  const index = new BiMultimap();
  index.put(parseKey("shop/web"), { tier: undefined });
  expect(index.query(parseSelector("tier"))).toEqual([]);
  expect(index.query(parseSelector("!tier"))).toHaveLength(1);
});

test("an item without a namespace is refused, not taken to span them all", () => {
  const index = new BiMultimap();
  const refusal = expect.objectContaining({ code: "INVALID_KEY" });
  expect(() => index.put({ name: "node" })).toThrow(refusal);
  expect(() => index.putSelector({ name: "all" }, EVERYTHING)).toThrow(refusal);
});
