import type { BenchLine } from "../line.js";
import { median } from "../measure.js";
import { type RunningServer, withFolder, withKubernetes, withServe } from "../servers.js";
import { runLoad } from "./run-load.js";

const PHASES = ["create", "change", "unchanged"] as const;
const EXTRA_STARTS = 4;

async function measure(server: RunningServer) {
  return { ...(await runLoad(server)), startMs: server.startMs, peakMb: server.peakMb() };
}

function withFreshServe<Result>(flags: string[], use: (server: RunningServer) => Promise<Result>) {
  return withFolder((state) => withServe(state, flags, use));
}

export async function* againstKubernetes(): AsyncGenerator<BenchLine> {
  const ours = await withFreshServe([], measure);
  const starts = [ours.startMs];
  for (let run = 0; run < EXTRA_STARTS; run++) {
    starts.push(await withFreshServe([], async ({ startMs }) => startMs));
  }
  const peer = await withKubernetes(measure);
  const peerName = "kube-apiserver and etcd";
  yield* rates("", ours, peer, peerName);
  const costs = [
    ["list", "ms", ours.listMs, peer.listMs],
    ["start", "ms", median(starts), peer.startMs],
    ["peak-memory", "MB", ours.peakMb, peer.peakMb],
  ] as const;
  for (const [name, unit, own, theirs] of costs) {
    yield { case: name, unit, ours: own, peer: theirs, peerName, ratio: theirs / own };
  }
}

export async function* againstNoPool(): AsyncGenerator<BenchLine> {
  const ours = await withFreshServe([], runLoad);
  yield* rates("pool-", ours, await withFreshServe(["--workers", "0"], runLoad), "--workers 0");
}

type Load = Awaited<ReturnType<typeof runLoad>>;

function* rates(prefix: string, ours: Load, peer: Load, peerName: string): Generator<BenchLine> {
  for (const phase of PHASES) {
    const [own, theirs] = [ours[phase], peer[phase]];
    yield {
      case: prefix + phase,
      unit: "applies/s",
      ours: own.opsPerSecond,
      peer: theirs.opsPerSecond,
      peerName,
      ratio: own.opsPerSecond / theirs.opsPerSecond,
      p99Ms: own.p99Ms,
      peerP99Ms: theirs.p99Ms,
    };
  }
}
