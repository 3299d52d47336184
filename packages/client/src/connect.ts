import type { Clock } from "@slipway/core";
import type { Cluster } from "./cluster.js";

export interface ConnectOptions {
  /** The path of a kubeconfig, or its text. */
  kubeconfig?: string;
  /** The kubeconfig's current context by default. */
  context?: string;
  /** Where a Pod's service account is mounted, if not in the usual place. */
  serviceAccountFolder?: string;
  /** The server is asked to end each watch after this long, so a longer silence is a dead line. */
  watchSeconds?: number;
  /** Times retries and the life of credentials. */
  clock?: Clock;
}

/** A cluster that is reached over HTTP. */
export interface RemoteCluster extends Cluster {
  /** The name of the kubeconfig's context, or `in-cluster`. */
  readonly context: string;
  readonly server: URL;
  /** Ends the calls and watches in flight. Idle connections do not keep a process alive. */
  close(): void;
}

/**
 * The cluster of the given kubeconfig or context. Without either: the Pod's own cluster, else that
 * of `KUBECONFIG`, else that of `~/.kube/config`. Nothing is sent until the first call.
 */
export async function connect(options: ConnectOptions = {}): Promise<RemoteCluster> {
  // TLS and YAML take longer to load than all the rest, and an embedded cluster needs neither.
  const [{ loadInCluster, loadKubeconfig }, { HttpCluster }] = await Promise.all([
    import("./kubeconfig/kubeconfig.js"),
    import("./http/http-cluster.js"),
  ]);
  const isChosen = options.kubeconfig !== undefined || options.context !== undefined;
  const own = isChosen ? undefined : await loadInCluster(options.serviceAccountFolder);
  return new HttpCluster(own ?? (await loadKubeconfig(options)), options);
}
