import fc from "fast-check";
import { expect, test } from "vitest";
import { ResourceTreeBuilder } from "../src/index.js";

const WIDGET = { group: "example.com", kind: "Widget" };
const IDLE = { reconciled: false, deleted: false };
const READY = { ...IDLE, readyAt: 0 };

function resource(
  name,
  readinessGroup,
  { kind = { group: "", kind: "Pod" }, index = 0, ...rest } = {},
) {
  const ref = { ...kind, namespace: "ns", name };
  return { ref, manifestRef: { source: name, index }, readinessGroup, ...rest };
}

function setUp(...resources) {
  const tree = resources
    .reduce((builder, each) => builder.add(each), new ResourceTreeBuilder())
    .build();
  const report = ({ manifestRef }, state, ownerDeleting) => {
    const enqueued = [];
    tree.updateState(manifestRef, state, {
      ownerDeleting,
      enqueue: ({ name }) => enqueued.push(name),
    });
    return enqueued;
  };
  return { tree, report, isVisible: ({ ref }) => tree.get(ref).visible };
}

test("visibility and wake-ups agree with a list of dependencies for each resource", () => {
  const groups = fc.array(fc.constantFrom(-1, 0, 4), { minLength: 6, maxLength: 6 });
  const reports = fc.array(fc.tuple(fc.nat(5), fc.boolean(), fc.boolean()), {
    maxLength: 30,
    size: "max",
  });
  const agrees = fc.property(groups, reports, (numbers, sequence) => {
    const resources = numbers.map((group, at) => resource(String(at), group));
    const { report, isVisible } = setUp(...resources);
    const pending = numbers.map((own) => {
      const nearest = Math.max(...numbers.filter((group) => group < own));
      return new Set([...numbers.keys()].filter((at) => numbers[at] === nearest));
    });
    const last = [];
    for (const [at, isReady, ownerDeleting] of sequence) {
      const isNews = last[at]?.isReady !== isReady || (ownerDeleting && !last[at].ownerDeleting);
      last[at] = { isReady, ownerDeleting };
      const freed = [...numbers.keys()].filter(
        (other) => isReady && pending[other].delete(at) && pending[other].size === 0,
      );
      const expected = (isNews ? [at, ...freed] : freed).map(String);
      expect(report(resources[at], isReady ? READY : IDLE, ownerDeleting)).toEqual(expected);
      expect(resources.map(isVisible)).toEqual(
        pending.map((set, each) => set.size === 0 || last[each]?.ownerDeleting === true),
      );
    }
  });
  fc.assert(agrees, { seed: 1 });
});

test("an empty set is valid, and unknown refs are ignored", () => {
  const { tree, report } = setUp();
  const stranger = resource("a", 0);
  expect([tree.get(stranger.ref), report(stranger, READY), tree.toJSON()]).toEqual([
    undefined,
    [],
    {},
  ]);
});

test("a dependent is enqueued once, when its last dependency is ready, and stays visible", () => {
  const [a, b, c] = [resource("a", -3), resource("b", -3), resource("c", 7)];
  const { report, isVisible } = setUp(a, b, c);
  expect(report(a, READY)).toEqual(["a"]);
  expect(report(b, { reconciled: true, deleted: true })).toEqual(["b"]);
  expect(isVisible(c)).toBe(false);
  expect(report(b, READY)).toEqual(["b", "c"]);
  expect(report(b, IDLE)).toEqual(["b"]);
  expect(isVisible(c)).toBe(true);
  expect(report(b, READY)).toEqual(["b"]);
});

test("a resource enqueues itself only when its report is news", () => {
  const a = resource("a", 0);
  const { report } = setUp(a);
  const changes = [{}, { reconciled: true }, { deleted: true }, { readyAt: 1 }, { readyAt: 2 }];
  const state = { ...IDLE };
  for (const change of changes) {
    Object.assign(state, change);
    expect([report(a, state), report(a, state)]).toEqual([["a"], []]);
  }
});

test("only the nearest lower group counts, and a hidden resource can be ready", () => {
  const [a, b, c] = [resource("a", 0), resource("b", 1), resource("c", 2)];
  const { report, isVisible } = setUp(a, b, c);
  expect(report(b, READY)).toEqual(["b", "c"]);
  expect([b, c].map(isVisible)).toEqual([false, true]);
  expect(report(a, READY)).toEqual(["a", "b"]);
});

test("a deleting owner lifts the order for that resource only, until it turns off", () => {
  const [a, b, c] = [resource("a", 0), resource("b", 1), resource("c", 1)];
  const { report, isVisible } = setUp(a, b, c);
  report(b, IDLE);
  expect([report(b, IDLE, true), report(b, IDLE, true)]).toEqual([["b"], []]);
  expect([b, c].map(isVisible)).toEqual([true, false]);
  expect([report(b, IDLE, false), isVisible(b)]).toEqual([[], false]);
});

test("a resource waits for the last CRD that defines it, once even if its group does too", () => {
  const [old, crd] = [
    resource("old", 5, { defines: WIDGET }),
    resource("crd", 0, { defines: WIDGET }),
  ];
  const [near, far] = [resource("near", 0, { kind: WIDGET }), resource("far", 1, { kind: WIDGET })];
  const { report } = setUp(old, crd, near, far);
  expect(report(near, READY)).toEqual(["near"]);
  expect(report(crd, READY)).toEqual(["crd", "near", "far"]);
});

test("a CRD in a later group than its resource fails the build", () => {
  const build = () =>
    setUp(resource("crd", 2, { defines: WIDGET }), resource("w", 1, { kind: WIDGET }));
  expect(build).toThrow("(example.com.Widget)/ns/w (group 1) -> (.Pod)/ns/crd (group 2)");
});

test("the greater duplicate wins, whichever came first, and the loser leaves no trace", () => {
  const loser = resource("x", 0, { manifest: "a", defines: WIDGET });
  const winner = resource("x", 1, { manifest: "b", index: 1 });
  const widget = resource("w", 1, { kind: WIDGET });
  for (const { tree, report, isVisible } of [
    setUp(loser, winner, widget),
    setUp(winner, loser, widget),
  ]) {
    expect(tree.get(loser.ref)).toEqual({ resource: winner, visible: true });
    expect([report(loser, READY), isVisible(widget)]).toEqual([[], true]);
  }
  const twin = { ...winner, readinessGroup: 9 };
  expect(setUp(winner, twin).tree.get(winner.ref).resource).toBe(twin);
});

test("the dump lists pending dependencies and all dependents", () => {
  const [b, a, c] = [resource("b", 0), resource("a", 0), resource("c", 1)];
  const { tree, report } = setUp(b, a, c);
  report(a, { ...READY, reconciled: true });
  expect(JSON.parse(JSON.stringify(tree))).toEqual({
    "(.Pod)/ns/a": { ready: true, reconciled: true, dependencies: [], dependents: ["(.Pod)/ns/c"] },
    "(.Pod)/ns/b": {
      ready: false,
      reconciled: false,
      dependencies: [],
      dependents: ["(.Pod)/ns/c"],
    },
    "(.Pod)/ns/c": {
      ready: false,
      reconciled: false,
      dependencies: ["(.Pod)/ns/b"],
      dependents: [],
    },
  });
});

test("a null ready time is no ready time", () => {
  const inGroup = (index) => ({
    ref: { group: "", kind: "Pod", namespace: "shop", name: `pod-${index}` },
    manifestRef: { source: "shop", index },
    readinessGroup: index,
  });
  const [first, second] = [inGroup(0), inGroup(1)];
  const tree = new ResourceTreeBuilder().add(first).add(second).build();
  const state = { reconciled: true, deleted: false, readyAt: null };
  tree.updateState(first.manifestRef, state, { enqueue: () => {} });
  expect(tree.get(second.ref).visible).toBe(false);
});
