import { connect } from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { inParallel } from "../../in-parallel.js";
import { withServe } from "../../servers.js";
import { withFolder } from "../../temp-folder.js";
import { times } from "../inputs.js";
import type { BenchLine } from "../line.js";
import { buildSides, installWidgets, PEER_NAME, type Side, withSide } from "./sides.js";
import { Widget } from "./widgets.js";

export const memoryCase = (size: number): string => `memory with ${size} cached ConfigMaps`;

/** `sizes` must ascend. The server is ours, since kube-apiserver takes minutes to store so many. */
export function measureMemory(sizes: readonly number[]): Promise<BenchLine[]> {
  const sides = buildSides();
  async function measure(kubeconfig: string): Promise<BenchLine[]> {
    const cluster = await connect({ kubeconfig });
    await installWidgets(cluster);
    // Neither side reconciles it before its cache is full.
    await cluster.create(Widget, { metadata: { name: "first" }, spec: { text: "first" } });
    const weigh = (side: Side) =>
      withSide(side, { kubeconfig, namespace: "default" }, async ({ reaches, memory }) => {
        await reaches(1);
        return memory();
      });

    const lines: BenchLine[] = [];
    let stored = 0;
    for (const size of sizes) {
      const names = times(size - stored, (index) => `c${stored + index}`);
      await inParallel(names, 32, async (name) => {
        await cluster.create(ConfigMap, {
          metadata: { name },
          data: { text: name.padEnd(1000, ".") },
        });
      });
      stored = size;
      const [ours, peer] = [await weigh(sides.ours), await weigh(sides.peer)];
      lines.push({
        case: memoryCase(size),
        unit: "MB",
        ours: ours.peakMb,
        peer: peer.peakMb,
        peerName: PEER_NAME,
        ratio: peer.peakMb / ours.peakMb,
        heapMb: ours.heapMb,
        peerHeapMb: peer.heapMb,
      });
    }
    cluster.close();
    return lines;
  }
  return withFolder((state) => withServe(state, ["--in-memory"], (it) => measure(it.kubeconfig)));
}
