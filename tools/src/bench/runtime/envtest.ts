import { execFileSync } from "node:child_process";
import { envtestAssets } from "../../servers.js";
import type { BenchLine } from "../line.js";
import { buildGoPeer, median } from "../measure.js";

const ROUNDS = 5;

type Times = Readonly<{ start: number; stop: number }>;

/** `Start()` and `Stop()` of controller-runtime's envtest package, on each side's programs. */
export async function* envtestStartAndStop(): AsyncGenerator<BenchLine> {
  const program = buildGoPeer("controller/envtest");
  const [ourAssets, realAssets] = [envtestAssets("ours"), envtestAssets("real")];
  function timeOn(assets: string): Times {
    const env = { ...process.env, KUBEBUILDER_ASSETS: assets, SLIPWAY_NODES: "" };
    return JSON.parse(execFileSync(program, { env, encoding: "utf8" }));
  }
  const round = () => ({ ours: timeOn(ourAssets), peer: timeOn(realAssets) });
  // The first round brings the programs into the page cache.
  const rounds = Array.from({ length: 1 + ROUNDS }, round).slice(1);
  const medianOf = (side: "ours" | "peer", pick: (times: Times) => number): number =>
    median(rounds.map((it) => pick(it[side])));

  const total = ({ start, stop }: Times): number => start + stop;
  const [ours, peer] = [medianOf("ours", total), medianOf("peer", total)];
  yield {
    case: "envtest-start-stop",
    unit: "ms",
    ours,
    peer,
    peerName: "kube-apiserver",
    ratio: peer / ours,
    startMs: medianOf("ours", ({ start }) => start),
    peerStartMs: medianOf("peer", ({ start }) => start),
  };
}
