// rle-alloc and core: when can each Pod have an hour, given the CPU that it asks for?
import type { Cluster } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import { parseQuantity } from "@slipway/core";
import { Timeline } from "@slipway/rle-alloc";

export async function queuePods(cluster: Cluster, cpus: number): Promise<string[]> {
  const capacity = { cpu: parseQuantity(cpus).milli };
  const use = new Timeline();
  return (await cluster.list(Pod)).items.map(({ metadata, spec }) => {
    const cpu = parseQuantity(spec.containers[0]?.resources?.requests?.cpu ?? 0);
    const request = { demand: { cpu: cpu.milli }, capacity };
    const slot = use.earliestSlot({ ...request, duration: 60, notBefore: 0 });
    if (slot) use.book([slot], request);
    return `${metadata.name} gets ${cpu} at ${slot?.start}`;
  });
}
