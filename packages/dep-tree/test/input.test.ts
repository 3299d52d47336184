import fc from "fast-check";
import { expect, test } from "vitest";
import { DependencyGraph, ResourceTreeBuilder } from "../src/index.js";

const nodesUpTo = (length) => Array.from({ length }, (_, key) => ({ key }));

test("on long cycles, the preferred edges that give way are those that a search would find", () => {
  const size = 150;
  const pairs = fc.array(fc.tuple(fc.nat(size - 1), fc.nat(size - 1)), {
    minLength: 40,
    maxLength: 120,
  });
  const agrees = fc.property(pairs, fc.integer({ min: 10, max: size }), (drawn, chainLength) => {
    const waitsFor = nodesUpTo(size).map(({ key }) => (key % chainLength === 0 ? [] : [key - 1]));
    const required = waitsFor.flatMap((keys, dependent) =>
      keys.map((prerequisite) => ({ dependent, prerequisite })),
    );
    const preferred = [...new Map(drawn.map((pair) => [pair.join(), pair])).values()].map(
      ([dependent, prerequisite]) => ({ dependent, prerequisite, preferred: true, until: "ready" }),
    );
    const dropped = preferred.filter(({ dependent, prerequisite }) => {
      const reached = new Set([prerequisite]);
      for (const key of reached) for (const next of waitsFor[key]) reached.add(next);
      if (!reached.has(dependent)) waitsFor[dependent].push(prerequisite);
      return reached.has(dependent);
    });
    const graph = new DependencyGraph({
      nodes: nodesUpTo(size),
      edges: [...required, ...preferred],
    });
    expect(graph.droppedEdges()).toEqual(dropped);
  });
  fc.assert(agrees, { seed: 1 });
});

const nodes = nodesUpTo(2);
const graph = (options) => new DependencyGraph({ nodes, ...options });
const resource = {
  ref: { group: "", kind: "Node", namespace: "", name: "a" },
  manifestRef: { source: "s", index: 0 },
};
const tree = () => new ResourceTreeBuilder().add(resource).build();
const report = (state, options = { enqueue() {} }) =>
  tree().updateState(resource.manifestRef, state, options);

test.each([
  ['groupOrder must be "ascending" or "descending"', () => graph({ groupOrder: "desc" })],
  ["options must be an object", () => new DependencyGraph(nodes)],
  ["nodes must be a list", () => graph({ nodes: "ab" })],
  ["A node must be an object with a key", () => graph({ nodes: ["a"] })],
  ["A node must be an object with a key", () => graph({ nodes: [{ id: "a" }] })],
  ["edges must be a list", () => graph({ edges: { dependent: 1, prerequisite: 0 } })],
  ["An edge must have", () => graph({ edges: [[1, 0]] })],
  ["preferred must", () => graph({ edges: [{ dependent: 1, prerequisite: 0, preferred: "no" }] })],
  ["describe must", () => graph({ describe: "name" })],
  ["task must", () => graph().run({})],
  ["concurrency must", () => graph().run(String, { concurrency: 0 })],
  ["options must be an object", () => graph().run(String, 4)],
  ["options must be an object", () => new ResourceTreeBuilder(() => 0)],
  ["A ref's", () => new ResourceTreeBuilder().add({ kind: "Node" })],
  ["A ref's", () => tree().get("Node/a")],
  ["manifestRef must", () => tree().updateState(resource.ref, {}, { enqueue() {} })],
  ["state must", () => report("ready")],
  ["readyAt must", () => report({ readyAt: false })],
  ["readyAt must", () => report({ readyAt: new Date() })],
  ["enqueue must", () => report({}, {})],
])("refused: %s", async (message, call) => {
  const expected = {
    code: expect.stringMatching(/^INVALID_/),
    message: expect.stringContaining(message),
  };
  await expect((async () => call())()).rejects.toMatchObject(expected);
});

test("an absent group or namespace is the empty one", () => {
  expect(tree().get({ kind: "Node", name: "a" })?.resource).toBe(resource);
});

test("a comparison that gives a boolean is refused", () => {
  const resource = { ref: { kind: "Pod", name: "web" }, manifestRef: { source: "a", index: 0 } };
  const builder = new ResourceTreeBuilder({ compare: (a, b) => a.manifest > b.manifest });
  expect(() => builder.add(resource).add(resource)).toThrow(
    "What compare returns must be a number",
  );
});
