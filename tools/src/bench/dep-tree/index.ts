import { DependencyGraph, type GraphEdge, type GraphNode, type Schedule } from "@slipway/dep-tree";
import { Graph } from "graph-data-structure";
import {
  comparison,
  inBatches,
  measure,
  memoryPerItem,
  retained,
  SIZES,
  seededRandom,
  times,
} from "../compare.js";
import type { BenchLine, BenchOptions } from "../line.js";

/** `pending` is for the peer, which so counts prerequisites without a lookup of its own. */
type Task = { readonly id: number; pending: number };
type Plan = Readonly<{ groups: Task[][]; nodes: GraphNode<Task>[]; edges: GraphEdge<Task>[] }>;

const PEER = { peerName: "graph-data-structure", unit: "ms", nanosPerUnit: 1e6 };

/** Ten groups of 10,000 would be 900 million edges for the peer, so that size has smaller groups. */
function groupedPlan(size: number): Plan {
  const groups = inBatches(
    times(size, (id) => ({ id, pending: 0 })),
    size === 100_000 ? 100 : size / 10,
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
  for (const [rank, group] of groups.entries()) {
    for (const prerequisite of group) {
      for (const dependent of groups[rank + 1] ?? []) addEdge(prerequisite, dependent);
    }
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
  return drain(released, (task) => {
    for (const dependent of graph.adjacent(task) ?? []) {
      if (--dependent.pending === 0) released.push(dependent);
    }
  });
}

export async function* run({ wants }: BenchOptions): AsyncIterable<BenchLine> {
  for (const [kind, createPlan] of Object.entries({ drain: groupedPlan, edges: edgePlan })) {
    for (const { size, suffix } of SIZES) {
      const name = `${kind}-${suffix}`;
      if (!wants(name)) continue;
      const plan = createPlan(size);
      const ourBytes = retained(() => buildOurs(plan)).bytes;
      const ours = await measure([[plan]], drainOurs);
      const peerBytes = retained(() => buildPeer(plan)).bytes;
      const peer = await measure([[plan]], drainPeer);
      yield { ...comparison(name, ours, peer, PEER), ...memoryPerItem(size, ourBytes, peerBytes) };
    }
  }
}
