// bimultimap and fifo: which Services does a batch of changed Pods concern?
import { BiMultimap, formatKey, fromServiceSelector } from "@slipway/bimultimap";
import type { Cluster, ObjectOf } from "@slipway/client";
import { Pod, Service } from "@slipway/client/kinds";
import { HistoricalFifo, WorkQueue } from "@slipway/fifo";

export async function backends(cluster: Cluster): Promise<string[]> {
  const index = new BiMultimap<ObjectOf<typeof Pod>, ObjectOf<typeof Service>>();
  for (const service of (await cluster.list(Service)).items) {
    index.putSelector(service, fromServiceSelector(service.spec?.selector));
  }

  const changed = new HistoricalFifo<string, ObjectOf<typeof Pod>>({ keyOf: formatKey });
  changed.replace((await cluster.list(Pod)).items);
  const stale = new WorkQueue<ObjectOf<typeof Service>>({ idOf: formatKey });
  while (changed.size > 0) {
    for (const service of index.put(await changed.pop()).added) stale.add(service);
  }
  stale.shutDown();

  const lines: string[] = [];
  for await (const service of stale) {
    const names = index.select(service)?.map((pod) => pod.metadata.name) ?? [];
    lines.push(`${service.metadata.name}: ${names.sort().join()}`);
  }
  return lines;
}
