// How soon Deployments become available on a whole cluster. Both sides are durable, and have the same Nodes.

import { withKubernetes, withServe } from "../../servers.js";
import { withFolder } from "../../temp-folder.js";
import { type BenchLine, type BenchOptions, NO_PEER } from "../line.js";
import { median } from "../measure.js";
import { rollOut, type Size } from "./roll-out.js";

const ROUNDS = 3;
const COMPARED: Size = { nodes: 10, deployments: 200, replicas: 10 };
const MEDIUM: Size = { nodes: 50, deployments: 100, replicas: 50 };
const LARGE: Size = { nodes: 500, deployments: 1000, replicas: 50 };

function onSlipway(size: Size) {
  return withFolder((state) =>
    withServe(state, ["--nodes", String(size.nodes)], async ({ kubeconfig, peakMb }) => {
      const elapsedMs = await rollOut(kubeconfig, size);
      return { elapsedMs, peakMb: peakMb() };
    }),
  );
}

async function* againstKubernetes(): AsyncGenerator<BenchLine> {
  const settings = { KUBE_NODES: String(COMPARED.nodes) };
  const rounds = { ours: [] as number[], peer: [] as number[] };
  while (rounds.ours.length < ROUNDS) {
    rounds.ours.push((await onSlipway(COMPARED)).elapsedMs);
    rounds.peer.push(await withKubernetes((it) => rollOut(it.kubeconfig, COMPARED), settings));
  }
  const [ours, peer] = [median(rounds.ours), median(rounds.peer)];
  const peerName = "Kubernetes' controllers and scheduler";
  yield { case: "available", unit: "ms", ours, peer, peerName, ratio: peer / ours };
}

async function* atScale(): AsyncGenerator<BenchLine> {
  for (const size of [MEDIUM, LARGE]) {
    const pods = size.deployments * size.replicas;
    const { elapsedMs, peakMb } = await onSlipway(size);
    const line = { case: `${pods}-pods`, unit: "ms/Pod", ours: elapsedMs / pods };
    yield { ...line, ...NO_PEER, nodes: size.nodes, peakMb };
  }
}

export async function* run({ wants }: BenchOptions): AsyncGenerator<BenchLine> {
  if (wants("kubernetes")) yield* againstKubernetes();
  if (wants("scale")) yield* atScale();
}
