// `slipway apply` beside `kubectl apply --server-side`, as whole processes, each on a real API
// server of its own. The programs come from PATH or KUBEBUILDER_ASSETS.
import { join } from "node:path";
import { run as runProgram } from "../../bundles/command.js";
import { repositoryPath } from "../../paths.js";
import { type BenchLine, type BenchOptions, NO_PEER } from "../line.js";
import type { RehearsalTrial } from "./rehearsal-trial.js";
import type { Applied, Trial } from "./trial.js";

const BUNDLES = [
  "kube-prometheus",
  "microservices-demo",
  "ingress-nginx",
  "gateway-api",
  "argo-cd",
];
const CASES = { first: "first apply", unchanged: "unchanged re-apply" } as const;
const REHEARSAL = {
  name: "kube-prometheus: rehearsal",
  bundle: "kube-prometheus",
  nodes: 10,
  pods: 1000,
};

const ROUNDS = 3;

/** The one that took the median time. */
function typical(runs: Applied[]): Applied {
  return runs.sort((a, b) => a.ms - b.ms)[Math.floor(runs.length / 2)] as Applied;
}

function trial(tool: string, bundle: string): Trial {
  const command = [
    process.execPath,
    repositoryPath("tools/dist/bench/rollout/trial.js"),
    tool,
    bundle,
  ];
  const { ok, stdout, stderr } = runProgram(repositoryPath("tools/kube-up"), command);
  if (!ok) throw new Error(`${tool} could not be measured on ${bundle}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** No peer rehearses, so the same plan without a rehearsal stands beside it. */
function rehearsal(data: string): BenchLine {
  const { ok, stdout, stderr } = runProgram("env", [
    `KUBE_NODES=${REHEARSAL.nodes}`,
    repositoryPath("tools/kube-up"),
    process.execPath,
    repositoryPath("tools/dist/bench/rollout/rehearsal-trial.js"),
    join(data, "manifests", REHEARSAL.bundle),
    String(REHEARSAL.pods),
  ]);
  if (!ok) throw new Error(`The rehearsal could not be measured:\n${stderr}`);
  const { ms, planMs }: RehearsalTrial = JSON.parse(stdout);
  return { case: REHEARSAL.name, unit: "ms", ours: ms, ...NO_PEER, planMs, pods: REHEARSAL.pods };
}

export async function* run({ data, wants }: BenchOptions): AsyncIterable<BenchLine> {
  if (wants(REHEARSAL.name)) yield rehearsal(data);
  for (const name of BUNDLES) {
    const stages = (Object.keys(CASES) as (keyof Trial)[]).filter((it) =>
      wants(`${name}: ${CASES[it]}`),
    );
    if (stages.length === 0) continue;
    const bundle = join(data, "manifests", name);
    const rounds = Array.from({ length: ROUNDS }, () => {
      return { ours: trial("slipway", bundle), peer: trial("kubectl", bundle) };
    });
    for (const stage of stages) {
      const ours = typical(rounds.map((round) => round.ours[stage]));
      const peer = typical(rounds.map((round) => round.peer[stage]));
      if (ours.count !== peer.count) {
        throw new Error(
          `${name}: Slipway applied ${ours.count} objects, and kubectl ${peer.count}.`,
        );
      }
      yield {
        case: `${name}: ${CASES[stage]}`,
        unit: "ms",
        ours: ours.ms,
        peer: peer.ms,
        peerName: "kubectl apply --server-side",
        ratio: peer.ms / ours.ms,
        objects: ours.count,
        peerPasses: peer.passes,
      };
    }
  }
}
