import { connect } from "@slipway/client";
import { Deployment, Pod } from "@slipway/client/kinds";
import { inParallel } from "../../in-parallel.js";
import { times } from "../inputs.js";

export type Size = Readonly<{ nodes: number; deployments: number; replicas: number }>;

const AT_ONCE = 16;
const PATIENCE_MS = 900_000;

/** From the first create until every Deployment says that all its Pods are available, in ms. */
export async function rollOut(kubeconfig: string, size: Size): Promise<number> {
  const cluster = await connect({ kubeconfig });
  const signal = AbortSignal.timeout(PATIENCE_MS);

  async function untilAvailable(): Promise<void> {
    const available = new Set<string>();
    // Either server may end a watch.
    for (;;) {
      for await (const { type, object } of cluster.watch(Deployment, { signal })) {
        if (type === "BOOKMARK" || object.status.availableReplicas !== size.replicas) continue;
        if (available.add(object.metadata.name).size === size.deployments) return;
      }
    }
  }

  const deployments = times(size.deployments, (number) => deployment(number, size));
  const createAll = () => inParallel(deployments, AT_ONCE, (it) => cluster.create(Deployment, it));

  try {
    const startedAt = performance.now();
    await Promise.all([untilAvailable(), createAll()]);
    const elapsedMs = performance.now() - startedAt;

    let running = 0;
    for await (const page of cluster.pages(Pod, { fieldSelector: "status.phase=Running" })) {
      running += page.items.length;
    }
    if (running !== size.deployments * size.replicas) throw new Error(`${running} Pods run.`);
    return elapsedMs;
  } finally {
    cluster.close();
  }
}

function deployment(number: number, { replicas }: Size) {
  const labels = { app: `app-${number}` };
  const resources = { requests: { cpu: "100m", memory: "128Mi" } };
  const containers = [{ name: "app", image: "app:1", resources }];
  const template = { metadata: { labels }, spec: { containers } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  return { metadata: { name: labels.app }, spec };
}
