import { execFileSync } from "node:child_process";
import { type Cluster, conditionOf, connect } from "@slipway/client";
import { ConfigMap, Namespace } from "@slipway/client/kinds";
import { Informer } from "@slipway/controller";
import { inParallel } from "../../in-parallel.js";
import { withKubernetes } from "../../servers.js";
import { times } from "../inputs.js";
import type { BenchLine } from "../line.js";
import { median } from "../measure.js";
import { buildSides, installWidgets, PEER_NAME, type Side, withSide } from "./sides.js";
import { Widget } from "./widgets.js";

export const COUNT = 2000;
const WARM_UP_COUNT = 200;
const ROUNDS = 3;

type Server = Readonly<{ cluster: Cluster; kubeconfig: string }>;
type Trial = Awaited<ReturnType<typeof runTrial>>;

/** What the server has counted so far of requests for the kinds in play. Watches are left out. */
function countRequests(kubeconfig: string): Readonly<{ all: number; writes: number }> {
  const args = ["--kubeconfig", kubeconfig, "get", "--raw", "/metrics"];
  const metrics = execFileSync("kubectl", args, { maxBuffer: 2 ** 26, encoding: "utf8" });
  const counters =
    /^apiserver_request_total\{.*,resource="(?:widgets|configmaps|events)".*verb="(\w+)".*\} (\S+)$/gm;
  const counts = { all: 0, writes: 0 };
  for (const [, verb = "", count] of metrics.matchAll(counters)) {
    if (verb !== "WATCH") counts.all += Number(count);
    if (!["WATCH", "GET", "LIST"].includes(verb)) counts.writes += Number(count);
  }
  return counts;
}

/** Stores Widgets in a new namespace, runs the controller until all are ready, and runs it again. */
async function runTrial(side: Side, { cluster, kubeconfig }: Server, count: number) {
  const { metadata } = await cluster.create(Namespace, { metadata: { generateName: "bench-" } });
  const place = { kubeconfig, namespace: metadata.name };
  const { namespace } = place;
  await inParallel(
    times(count, (index) => `w${index}`),
    16,
    async (name) => {
      await cluster.create(Widget, { metadata: { namespace, name }, spec: { text: name } });
    },
  );

  const watching = new AbortController();
  const widgets = new Informer(cluster, Widget, { namespace, signal: watching.signal });
  await widgets.synced;
  const ready = new Set<string>();
  const convergedAt = new Promise<number>((resolve) => {
    widgets.subscribe(({ key, current }) => {
      if (current && conditionOf(current, "Ready")?.status === "True") ready.add(key);
      if (ready.size === count) resolve(performance.now());
    });
  });

  const before = countRequests(kubeconfig);
  const startedAt = performance.now();
  await withSide(side, place, ({ reaches }) => Promise.all([reaches(count), convergedAt]));
  watching.abort();
  const between = countRequests(kubeconfig);
  const restartedAt = performance.now();
  const restartMs = await withSide(side, place, async ({ reaches }) => {
    await reaches(count);
    return performance.now() - restartedAt;
  });
  const after = countRequests(kubeconfig);

  const { items } = await cluster.list(ConfigMap, { namespace });
  const made = items.filter((it) => it.data?.text === it.metadata.ownerReferences?.[0]?.name);
  if (made.length !== count)
    throw new Error(`${side[0]} made ${made.length} of ${count} ConfigMaps.`);
  return {
    convergeMs: (await convergedAt) - startedAt,
    requests: between.all - before.all,
    restartMs,
    restartWrites: after.writes - between.writes,
  };
}

export function measureConvergence(): Promise<BenchLine[]> {
  const sides = buildSides();
  return withKubernetes(async ({ kubeconfig }) => {
    const server = { kubeconfig, cluster: await connect({ kubeconfig }) };
    await installWidgets(server.cluster);
    const trials: Record<"ours" | "peer", Trial[]> = { ours: [], peer: [] };
    for (const side of Object.values(sides)) await runTrial(side, server, WARM_UP_COUNT);
    for (let round = 0; round < ROUNDS; round++) {
      // The server slows as it fills, so neither side always goes first.
      const order = round % 2 ? (["peer", "ours"] as const) : (["ours", "peer"] as const);
      for (const name of order) trials[name].push(await runTrial(sides[name], server, COUNT));
    }
    server.cluster.close();

    function line(title: string, unit: string, field: keyof Trial): BenchLine {
      const typical = (all: Trial[]) => median(all.map((trial) => trial[field]));
      const [ours, peer] = [typical(trials.ours), typical(trials.peer)];
      const name = `${COUNT} objects: ${title}`;
      return { case: name, unit, ours, peer, peerName: PEER_NAME, ratio: peer / ours };
    }
    const allWrites = (all: Trial[]) => all.reduce((sum, trial) => sum + trial.restartWrites, 0);
    const writes = { writes: allWrites(trials.ours), peerWrites: allWrites(trials.peer) };
    return [
      line("converge", "ms", "convergeMs"),
      line("requests", "requests", "requests"),
      { ...line("restart", "ms", "restartMs"), ...writes },
    ];
  });
}
