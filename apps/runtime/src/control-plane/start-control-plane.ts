import type { Cluster } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { checkServices } from "../admission/webhooks/transport.js";
import type { PodsOption } from "../controllers/nodes/options.js";
import type { Manifest } from "../manifests/manifest.js";
import type { Identity } from "../server/kubeconfig.js";
import { startServer } from "../server/server.js";
import { openStore } from "../store/state-folder.js";
import { openEmbedded } from "./embedded.js";
import { withdrawKubeconfig } from "./kubeconfig-file.js";
import { checkNodeCount } from "./node-count.js";
import { sharedPool } from "./shared-pool.js";

export type { Identity };

/** The path of a file or folder of manifests, or one Kubernetes object. */
export type ManifestSource = string | URL | object;

export interface ControlPlaneOptions {
  /** A state folder to keep the objects in. By default they are in memory, and nothing is written. */
  readonly state?: string;
  /** Mark workloads ready, though nothing runs. Default: false. */
  readonly simulate?: boolean;
  /** Also run Kubernetes' controllers, a scheduler and this many simulated Nodes. It replaces `simulate`. */
  readonly nodes?: number;
  /** With `nodes`, chooses what becomes of each Pod. */
  readonly pods?: PodsOption;
  /** Applied in dependency order, with their CRDs established, before the start resolves. */
  readonly manifests?: string | URL | readonly ManifestSource[];
  /** Where webhooks behind Services listen on loopback: `{ "namespace/name": port }`. */
  readonly services?: Readonly<Record<string, number>>;
  /** Abandons the start. It has no effect afterwards. */
  readonly signal?: AbortSignal;
}

export interface ControlPlane {
  /** On loopback, over TLS. */
  readonly url: string;
  /** The text of a kubeconfig, with this control plane's certificate and token. */
  readonly kubeconfig: string;
  /** The text of a kubeconfig for another user, whom RBAC then judges. */
  kubeconfigFor(identity: Identity): string;
  /** Ends the watches and frees the port and the state folder. Calling it again is harmless. */
  stop(): Promise<void>;
}

/** Starts a Kubernetes API server inside this process. Any number can run side by side. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { state, simulate, nodes, pods, services, manifests: sources = [], signal } = options;
  signal?.throwIfAborted();
  if (state === "")
    throw new SlipwayError("BAD_USAGE", "state is empty. Name a folder, or leave it out.");
  checkServices(services ?? {});
  checkNodeCount(nodes);
  const pool = sharedPool();
  const hasManifests = [sources].flat().length > 0;
  if (hasManifests) pool.warmUp("engine");
  const manifests = hasManifests ? await load([sources].flat(), signal) : [];

  const store = state === undefined ? undefined : await openStore(state);
  const embedded = await openEmbedded({ pool, store, simulate, nodes, pods, services });
  try {
    if (state !== undefined) await withdrawKubeconfig(state);
    const hasWorkloads = simulate || embedded.nodes !== undefined;
    if (hasManifests) await apply(embedded.cluster, manifests, { hasWorkloads, signal });
    signal?.throwIfAborted();
    const { url, kubeconfig, kubeconfigFor, close } = await startServer({
      engine: embedded.engine,
    });
    let stopping: Promise<void> | undefined;
    const stop = (): Promise<void> => {
      stopping ??= close().finally(embedded.close);
      return stopping;
    };
    return { url, kubeconfig, kubeconfigFor, stop };
  } catch (error) {
    await embedded.close();
    throw error;
  }
}

async function load(sources: readonly ManifestSource[], signal?: AbortSignal): Promise<Manifest[]> {
  const { readSources } = await import("../manifests/read-sources.js");
  return readSources(sources, { signal, onWarning: (text) => process.emitWarning(text) });
}

async function apply(
  cluster: Cluster,
  manifests: readonly Manifest[],
  { hasWorkloads, signal }: Readonly<{ hasWorkloads: boolean; signal?: AbortSignal }>,
): Promise<void> {
  const { applyOrThrow } = await import("../rollout/apply.js");
  // Without Nodes or the simulation no workload ever gets ready, and the caller's controller is not up yet.
  const wait = hasWorkloads ? "prerequisites" : "none";
  await applyOrThrow(manifests, { cluster, pool: sharedPool(), wait, signal });
}
