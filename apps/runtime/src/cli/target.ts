import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import type { Cluster, RemoteCluster } from "@slipway/client";
import { messageOf, sleep } from "@slipway/core";
import { kubeconfigPath, withdrawKubeconfig } from "../control-plane/kubeconfig-file.js";
import { openSnapshot, openStore } from "../store/state-folder.js";
import { isLocked, type Store } from "../store/store.js";
import { commandPool } from "./command-pool.js";
import { connectAloud } from "./connect.js";
import { DEFAULT_STATE, type TargetFlags } from "./options.js";
import { simulationNotice } from "./simulation-notice.js";
import { note, warn } from "./terminal.js";

/** Long enough for a short `apply` to finish, or for `serve` to come up on the folder. */
const LOCK_PATIENCE_MS = 2000;
const LOCK_RETRY_MS = 50;

export type Target = Readonly<{
  description: string;
  cluster: Cluster;
  /** For objects that name none, unless `-n` says otherwise. */
  namespace: string;
  /** It is a state folder that this process has opened, so no other run can be under way. */
  isSoleClient?: true;
  close(): Promise<void>;
}>;

/**
 * `read` works on a copy of a state folder, so nothing done to its cluster is kept. `write` owns the
 * folder and runs its controllers. Neither matters to a cluster that is reached over HTTP.
 */
type Access = "read" | "write";

/** Opens the target that the flags name, says which it is, and closes it after `use`. */
export async function withTarget<Result>(
  flags: TargetFlags,
  access: Access,
  use: (target: Target) => Promise<Result>,
): Promise<Result> {
  const target = await openTarget(flags, access);
  try {
    note(`Target: ${target.description}`);
    return await use(target);
  } finally {
    await target.close();
  }
}

async function openTarget(flags: TargetFlags, access: Access): Promise<Target> {
  const { kubeconfig: file, context, state: folder = DEFAULT_STATE } = flags;
  if (file !== undefined || context !== undefined) {
    const connection = await connectAloud({ kubeconfig: file, context });
    return remoteTarget(connection, `context ${connection.context}`);
  }
  // A whole cluster has much to write, and its workers can start while the state loads.
  if (flags.nodes !== undefined) commandPool(flags).warmUp("admission");
  const { store, server } = await lockOrFindServer(folder, access);
  if (store) return openFolder(folder, store, access, flags);
  if (flags.nodes !== undefined) {
    warn(`--nodes is ignored: slipway serve on ${folder} decides that.`);
  }
  return remoteTarget(server, `slipway serve on ${folder}`);
}

function remoteTarget(cluster: RemoteCluster, title: string): Target {
  const description = `${title} (${cluster.server.origin})`;
  return { description, cluster, namespace: cluster.namespace, close: async () => cluster.close() };
}

type WayIn = { store: Store; server?: never } | { store?: never; server: RemoteCluster };

async function lockOrFindServer(folder: string, access: Access): Promise<WayIn> {
  for (let waited = 0; ; waited += LOCK_RETRY_MS) {
    const startedAt = performance.now();
    try {
      return { store: await (access === "write" ? openStore(folder) : openSnapshot(folder)) };
    } catch (error) {
      if (!isLocked(error)) throw error;
      const server = await findServer(folder);
      if (server) return { server };
      waited += performance.now() - startedAt;
      if (waited > LOCK_PATIENCE_MS) throw error;
      await sleep(LOCK_RETRY_MS);
    }
  }
}

/** A kubeconfig proves nothing: a server that was killed leaves its own behind. */
async function findServer(folder: string): Promise<RemoteCluster | undefined> {
  const file = kubeconfigPath(folder);
  if (!existsSync(file)) return undefined;
  try {
    const connection = await connectAloud({ kubeconfig: file });
    return (await isListening(connection.server)) ? connection : undefined;
  } catch (error) {
    // The folder's new owner removes it.
    if (existsSync(file)) throw error;
    return undefined;
  }
}

async function isListening({ hostname, port }: URL): Promise<boolean> {
  const socket = connect(Number(port), hostname);
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

async function openFolder(
  folder: string,
  store: Store,
  access: Access,
  { workers, nodes: wanted }: TargetFlags,
): Promise<Target> {
  const { openEmbedded } = await import("../control-plane/embedded.js");
  const isOwner = access === "write";
  // A server that was killed leaves its kubeconfig behind.
  if (isOwner) await withdrawKubeconfig(folder);
  const { cluster, nodes, close } = await openEmbedded({
    pool: commandPool({ workers }),
    store,
    simulate: isOwner,
    nodes: wanted,
    mode: isOwner ? undefined : "copy",
    onError: (error, key) => warn(`${key}: ${messageOf(error)}`),
  });
  const caveat = isOwner ? simulationNotice({ simulate: true, nodes }) : "";
  const description = `the embedded control plane in ${folder}${caveat}`;
  return { description, cluster, namespace: "default", isSoleClient: true, close };
}
