import fc from "fast-check";
import { expect, test } from "vitest";
import { DependencyGraph } from "../src/index.js";

const KEYS = [..."abcdefg"];
const key = fc.constantFrom(...KEYS);
const edge = (dependent, prerequisite, rest = {}) => ({ dependent, prerequisite, ...rest });
const nodesOf = (groups) => Object.entries(groups).map(([key, group]) => ({ key, group }));
const withCode = (code) => expect.objectContaining({ code });

const plan = fc.record({
  nodes: fc.tuple(
    ...KEYS.map((key) =>
      fc.record({ key: fc.constant(key), group: fc.constantFrom(-5, 0, 0, 0, 0, 10) }),
    ),
  ),
  edges: fc.array(
    fc.record({
      dependent: key,
      prerequisite: key,
      until: fc.constantFrom("applied", "ready"),
      preferred: fc.nat(5).map((n) => n > 0),
    }),
    { maxLength: 16, size: "max" },
  ),
});

function reaches(edges, from, to) {
  const reached = new Set([from]);
  for (const each of reached) {
    for (const { dependent, prerequisite } of edges)
      if (dependent === each) reached.add(prerequisite);
  }
  return reached.has(to);
}

/** Every pair as an edge, with preferred ones added while they fit. Undefined for a cycle. */
function expand({ nodes, edges }) {
  const all = nodes.flatMap(({ key, group }) => {
    const nearest = Math.max(...nodes.map((node) => node.group).filter((other) => other < group));
    return nodes
      .filter((node) => node.group === nearest)
      .map((node) => edge(key, node.key, { until: "ready" }));
  });
  for (const each of edges.toSorted((a, b) => a.preferred - b.preferred)) {
    if (!reaches(all, each.prerequisite, each.dependent)) all.push(each);
    else if (!each.preferred) return undefined;
  }
  return all;
}

const prerequisitesIn = (edges, key) =>
  [
    ...new Set(edges.filter((each) => each.dependent === key).map((each) => each.prerequisite)),
  ].sort();

test("the graph, its order and its reverse agree with an edge for every pair", () => {
  const agrees = fc.property(plan, (options) => {
    const edges = expand(options);
    if (!edges) {
      expect(() => new DependencyGraph(options)).toThrow(withCode("DEPENDENCY_CYCLE"));
      return;
    }
    const graph = new DependencyGraph(options);
    const [order, reversed] = [[...graph], graph.reversed()];
    expect(order.toSorted()).toEqual(KEYS);
    for (const each of KEYS) {
      const expected = prerequisitesIn(edges, each);
      expect(graph.prerequisitesOf(each).sort()).toEqual(expected);
      expect(reversed.dependentsOf(each).sort()).toEqual(expected);
      expect(expected.filter((other) => order.indexOf(other) > order.indexOf(each))).toEqual([]);
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});

/** Works everything out afresh from the reports. */
class Run {
  reported = {};
  applied = new Set();
  constructor(edges) {
    this.edges = edges;
  }
  unmet(key) {
    const isMet = ({ prerequisite, until }) =>
      until === "ready" ? this.reported[prerequisite] === "ready" : this.applied.has(prerequisite);
    return prerequisitesIn(
      this.edges.filter((each) => !isMet(each)),
      key,
    );
  }
  status(key) {
    if (this.reported[key]) return this.reported[key];
    const statuses = this.unmet(key).map((other) => this.status(other));
    if (statuses.includes("failed") || statuses.includes("blocked")) return "blocked";
    return statuses.length > 0 ? "waiting" : "startable";
  }
  report(key, status) {
    if (["ready", "failed", "blocked"].includes(this.status(key))) return;
    this.reported[key] = status;
    if (status !== "failed") this.applied.add(key);
  }
}

test("a schedule agrees with the model, for reports in any order", () => {
  const METHODS = { applied: "markApplied", ready: "markReady", failed: "markFailed" };
  const report = fc.tuple(
    key,
    fc.constantFrom("applied", "applied", "ready", "ready", "ready", "failed"),
  );
  const agrees = fc.property(
    plan,
    fc.array(report, { maxLength: 20, size: "max" }),
    (options, reports) => {
      fc.pre(expand(options) !== undefined);
      const model = new Run(expand(options));
      const schedule = new DependencyGraph(options).schedule();
      for (const [key, status] of reports) {
        const isAffected = (each) =>
          status === "failed" ? model.status(each) === "blocked" : model.unmet(each).length === 0;
        const before = KEYS.filter(isAffected);
        model.report(key, status);
        const news = KEYS.filter(
          (each) => isAffected(each) && !before.includes(each) && model.status(each) !== "failed",
        );
        expect(schedule[METHODS[status]](key).sort()).toEqual(news);

        const statuses = KEYS.map((each) => model.status(each));
        expect(KEYS.map((each) => schedule.status(each))).toEqual(statuses);
        expect(
          KEYS.map((each) =>
            schedule
              .waitingFor(each)
              .map((blocker) => blocker.key)
              .sort(),
          ),
        ).toEqual(KEYS.map((each) => model.unmet(each)));
        expect(schedule.startable()).toEqual(KEYS.filter((_, at) => statuses[at] === "startable"));
        expect(schedule.isSettled).toBe(
          statuses.every((each) => ["ready", "failed", "blocked"].includes(each)),
        );
      }
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("a blocked key names what it waits for, and the failure behind that", () => {
  const nodes = nodesOf({ db: 0, config: 1, web: 1 });
  const schedule = new DependencyGraph({
    nodes,
    edges: [edge("web", "config", { until: "applied" })],
  }).schedule();
  schedule.markFailed("db");
  expect(schedule.waitingFor("web")).toEqual([
    { key: "db", until: "ready", because: "group", status: "failed" },
    { key: "config", until: "applied", because: "edge", status: "blocked" },
  ]);
  expect([schedule.blockedBy("web"), schedule.blockedBy("db")]).toEqual(["db", undefined]);
});

test("a cycle error prints the cycle and nothing that merely leads to it", () => {
  const edges = [edge("a", "b"), edge("b", "c"), edge("c", "d"), edge("d", "b")];
  const build = () => new DependencyGraph({ nodes: KEYS.map((key) => ({ key })), edges });
  expect(build).toThrow(expect.objectContaining({ cycle: ["b", "c", "d"] }));
  expect(build).toThrow("next: b -> c -> d -> b.");
});

test.each([
  ["DUPLICATE_KEY", { nodes: [{ key: "a" }, { key: "a" }] }],
  ["INVALID_GROUP", { nodes: [{ key: "a", group: 0.5 }] }],
  ["UNKNOWN_KEY", { nodes: [{ key: "a" }], edges: [edge("a", "b")] }],
])("bad input fails with %s", (code, options) => {
  expect(() => new DependencyGraph(options)).toThrow(withCode(code));
});

test("a chain of 100,000 overflows nothing", () => {
  const length = 100_000;
  const nodes = Array.from({ length }, (_, key) => ({ key }));
  const chain = (rest) => nodes.slice(1).map(({ key }) => edge(key - 1, key, rest));
  const closing = edge(length - 1, 0, { preferred: true });
  const graph = new DependencyGraph({ nodes, edges: [...chain({ preferred: true }), closing] });
  expect(graph.droppedEdges()).toEqual([{ ...closing, until: "ready" }]);
  expect(graph.order()[0]).toBe(length - 1);
  expect(graph.schedule().markFailed(length - 1).length).toBe(length - 1);
  expect(() => new DependencyGraph({ nodes, edges: [...chain(), edge(length - 1, 0)] })).toThrow(
    "19 -> (99980 more) -> 0.",
  );
});

test("groups and edges can be listed and drawn, and names stay text", () => {
  const graph = new DependencyGraph({
    nodes: nodesOf({ web: 5, db: -1, '"<b>\n': 5 }),
    edges: [edge('"<b>\n', "web", { until: "applied", preferred: true })],
  });
  expect([graph.size, graph.has("db"), graph.groupOf("db")]).toEqual([3, true, -1]);
  expect(
    graph
      .reversed()
      .groups()
      .map(({ group }) => group),
  ).toEqual([5, -1]);
  expect(graph.reversed().edges()).toEqual([
    edge("web", '"<b>\n', { until: "ready", preferred: false }),
  ]);
  expect(graph.toMermaid()).toBe(`flowchart TD
  subgraph g0 ["group -1"]
    n1["db"]
  end
  subgraph g1 ["group 5"]
    n0["web"]
    n2["#34;#60;b#62;#10;"]
  end
  g0 ==> g1
  n0 -.->|applied| n2
`);
});

test("a mistyped milestone is refused, since its dependent would wait for ever", () => {
  const options = { nodes: nodesOf({ a: 0, b: 0 }), edges: [edge("b", "a", { until: "Ready" })] };
  expect(() => new DependencyGraph(options)).toThrow(withCode("INVALID_EDGE"));
});
