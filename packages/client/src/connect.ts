import type { Clock } from "@slipway/core";
import type { CallOptions, Cluster } from "./cluster.js";
import { type Connection, type Impersonation, invalidKubeconfig } from "./connection.js";

/** `onRetry` and `onWarning` hear the calls that have no listener of their own. */
export interface ConnectOptions extends Pick<CallOptions, "onRetry" | "onWarning"> {
  /** The path of a kubeconfig, or its text. */
  kubeconfig?: string;
  /** The kubeconfig's current context by default. */
  context?: string;
  /** In place of the context's or the Pod's. */
  namespace?: string;
  /** In place of the kubeconfig's `as`. */
  impersonate?: Impersonation;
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
  const [found, { HttpCluster }] = await Promise.all([
    findConnection(options),
    import("./http/http-cluster.js"),
  ]);
  const { namespace = found.namespace, impersonate = found.impersonate } = options;
  // The server would take an empty name for no impersonation, and act with the real user's rights.
  if (impersonate && !impersonate.user) throw invalidKubeconfig("impersonate.user is empty.");
  return new HttpCluster({ ...found, namespace, impersonate }, options);
}

async function findConnection(options: ConnectOptions): Promise<Connection> {
  const { kubeconfig, context, serviceAccountFolder } = options;
  if (kubeconfig === undefined && context === undefined) {
    const { loadInCluster } = await import("./kubeconfig/in-cluster.js");
    const own = await loadInCluster(serviceAccountFolder);
    if (own) return own;
  }
  const { loadKubeconfig } = await import("./kubeconfig/kubeconfig.js");
  return loadKubeconfig(kubeconfig, context);
}
