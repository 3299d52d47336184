import type { LoadResult } from "../../api/load.js";
import { type RunningServer, withKubernetes, withServe } from "../../servers.js";
import { withFolder } from "../../temp-folder.js";
import type { BenchLine } from "../line.js";
import { median } from "../measure.js";
import { installPolicies } from "./policies.js";
import { runLoad } from "./run-load.js";

const PHASES = ["create", "change", "unchanged"] as const;
const COSTS = [
  ["list", "ms", "listMs"],
  ["start", "ms", "startMs"],
  ["peak-memory", "MB", "peakMb"],
] as const;
const ROUNDS = 3;
/** Fewer, since kube-apiserver would need many minutes a round for the usual number. */
const COUNT_WITH_POLICIES = 200;

type Round = LoadResult & Readonly<{ startMs: number; peakMb: number }>;
type Side = () => Promise<Round>;
type Rounds = Readonly<{ ours: Round[]; peer: Round[] }>;

async function measure(server: RunningServer, count?: number): Promise<Round> {
  return {
    ...(await runLoad(server, { count })),
    startMs: server.startMs,
    peakMb: server.peakMb(),
  };
}

function slipway(...flags: string[]): Side {
  return () => withFolder((state) => withServe(state, flags, measure));
}

/** The sides take turns on fresh servers, so that a slow spell of the machine meets both. */
async function alternate(ours: Side, peer: Side): Promise<Rounds> {
  const rounds: Rounds = { ours: [], peer: [] };
  while (rounds.ours.length < ROUNDS) {
    rounds.ours.push(await ours());
    rounds.peer.push(await peer());
  }
  return rounds;
}

function medians(rounds: Rounds, read: (round: Round) => number): { ours: number; peer: number } {
  return { ours: median(rounds.ours.map(read)), peer: median(rounds.peer.map(read)) };
}

function* rates(prefix: string, rounds: Rounds, peerName: string): Generator<BenchLine> {
  for (const phase of PHASES) {
    const { ours, peer } = medians(rounds, (round) => round[phase].opsPerSecond);
    const { ours: p99Ms, peer: peerP99Ms } = medians(rounds, (round) => round[phase].p99Ms);
    const line = { case: prefix + phase, unit: "applies/s", ours, peer, peerName };
    yield { ...line, ratio: ours / peer, p99Ms, peerP99Ms };
  }
}

export async function* againstKubernetes(): AsyncGenerator<BenchLine> {
  const peerName = "kube-apiserver and etcd";
  const rounds = await alternate(slipway(), () => withKubernetes(measure));
  yield* rates("", rounds, peerName);
  for (const [name, unit, field] of COSTS) {
    const { ours, peer } = medians(rounds, (round) => round[field]);
    yield { case: name, unit, ours, peer, peerName, ratio: peer / ours };
  }
}

export async function* withPolicies(): AsyncGenerator<BenchLine> {
  async function governed(server: RunningServer): Promise<Round> {
    await installPolicies(server.kubeconfig);
    return measure(server, COUNT_WITH_POLICIES);
  }
  const ours: Side = () => withFolder((state) => withServe(state, [], governed));
  const rounds = await alternate(ours, () => withKubernetes(governed));
  yield* rates("policies-", rounds, "kube-apiserver and etcd");
}

export async function* againstNoPool(): AsyncGenerator<BenchLine> {
  yield* rates("pool-", await alternate(slipway(), slipway("--workers", "0")), "--workers 0");
}
