import { DependencyGraph, type GraphEdge, type GraphNode, type Schedule } from "@slipway/dep-tree";
import { Graph } from "graph-data-structure";
import { compare, memoryPerItem, retained, SIZES, sampler, summarised } from "../compare.js";
import { inBatches, seededRandom, times } from "../inputs.js";
import type { BenchOptions } from "../line.js";

/** `pending` is for the peer, which so counts prerequisites without a lookup of its own. */
type Task = { readonly id: number; pending: number };
type Plan = Readonly<{ groups: Task[][]; nodes: GraphNode<Task>[]; edges: GraphEdge<Task>[] }>;

const BARRIER = -1;

/** The sides share a heap. Long samples leave little of the one's garbage to the other. */
const PEER = { peerName: "graph-data-structure", unit: "ms", nanosPerUnit: 1e6, sampleMs: 250 };

/** Ten groups, and no single edges. */
function groupedPlan(size: number): Plan {
  const groups = inBatches(
    times(size, (id) => ({ id, pending: 0 })),
    size / 10,
  );
  const nodes = groups.flatMap((tasks, group) => tasks.map((key) => ({ key, group })));
  return { groups, nodes, edges: [] };
}

/** One group and up to three edges a task: the peer's own ground, with no groups to save on. */
function edgePlan(size: number): Plan {
  const random = seededRandom();
  const tasks = times(size, (id) => ({ id, pending: 0 }));
  const edges = tasks.slice(1).flatMap((dependent) => {
    const prerequisites = new Set(times(3, () => tasks[random(dependent.id)] as Task));
    return Array.from(prerequisites, (prerequisite) => ({ dependent, prerequisite }));
  });
  return { groups: [tasks], nodes: tasks.map((key) => ({ key })), edges };
}

function buildOurs(plan: Plan): Schedule<Task> {
  return new DependencyGraph({ nodes: plan.nodes, edges: plan.edges }).schedule();
}

function buildPeer({ groups, nodes, edges }: Plan): Graph<Task> {
  const graph = new Graph<Task>();
  for (const { key } of nodes) {
    key.pending = 0;
    graph.addNode(key);
  }
  const addEdge = (prerequisite: Task, dependent: Task): void => {
    graph.addEdge(prerequisite, dependent);
    dependent.pending++;
  };
  // One node between two groups stands for the edges of all their pairs.
  for (const [rank, later] of groups.slice(1).entries()) {
    const barrier = { id: BARRIER, pending: 0 };
    for (const prerequisite of groups[rank] ?? []) addEdge(prerequisite, barrier);
    for (const dependent of later) addEdge(barrier, dependent);
  }
  for (const { prerequisite, dependent } of edges) addEdge(prerequisite, dependent);
  return graph;
}

/** Finishes tasks as they are released. The checksum depends on the order in which they are. */
function drain(released: Task[], finish: (task: Task) => void): number {
  let checksum = 0;
  for (const task of released) {
    checksum = (checksum * 31 + task.id) % 1_000_003;
    finish(task);
  }
  return checksum;
}

function drainOurs(plan: Plan): number {
  const schedule = buildOurs(plan);
  const released = schedule.startable();
  return drain(released, (task) => {
    for (const dependent of schedule.markReady(task)) released.push(dependent);
  });
}

function drainPeer(plan: Plan): number {
  const graph = buildPeer(plan);
  const released = [...graph.nodes].filter((task) => task.pending === 0);
  const finish = (task: Task): void => {
    for (const dependent of graph.adjacent(task) ?? []) {
      if (--dependent.pending > 0) continue;
      if (dependent.id === BARRIER) finish(dependent);
      else released.push(dependent);
    }
  };
  return drain(released, finish);
}

export const run = summarised(async function* ({ wants }: BenchOptions) {
  for (const [kind, createPlan] of Object.entries({ drain: groupedPlan, edges: edgePlan })) {
    for (const { size, suffix } of SIZES) {
      const name = `${kind}-${suffix}`;
      if (!wants(name)) continue;
      const plan = createPlan(size);
      const ourBytes = retained(() => buildOurs(plan)).bytes;
      const peerBytes = retained(() => buildPeer(plan)).bytes;
      const ours = sampler([[plan]], drainOurs);
      const line = await compare(name, ours, sampler([[plan]], drainPeer), PEER);
      yield { ...line, ...memoryPerItem(size, ourBytes, peerBytes) };
    }
  }
});
