// Stands in for kube-apiserver.
import { join } from "node:path";
import { messageOf } from "@slipway/core";
import { sharedPool } from "../../control-plane/shared-pool.js";
import { openStore } from "../../store/state-folder.js";
import type { Store } from "../../store/store.js";
import { settingsOf, withheldVersions } from "./api-flags.js";
import { accessOf, readFlagFile, servingPairOf } from "./credential-flags.js";
import { dataFolderOf } from "./etcd.js";
import { API_SERVER_FLAGS, type ApiServerFlags } from "./flag-tables.js";
import { Flags, refuseFlag } from "./flags.js";
import { loopbackAddress } from "./loopback.js";
import { wantedNodes } from "./node-count.js";
import type { Start } from "./program.js";

const warn = (text: string): void => console.error(`kube-apiserver (slipway): ${text}`);

export const startApiServer: Start = async (args) => {
  const flags = new Flags(args, API_SERVER_FLAGS);
  const nodes = wantedNodes(process.env);
  const settings = settingsOf(flags);
  const access = accessOf(flags);
  // The store's thread starts while the rest loads.
  const [store, { Catalog }, { openEmbedded }, { startServer }] = await Promise.all([
    storeOf(flags),
    import("../../engine/catalog.js"),
    import("../../control-plane/embedded.js"),
    import("../../server/server.js"),
  ]);
  const withheld = withheldVersions(flags, new Catalog().apiVersions());
  if (nodes !== undefined && withheld.length > 0) {
    throw refuseFlag("runtime-config", `with SLIPWAY_NODES, ${withheld[0]} cannot be turned off.`);
  }
  const listening = {
    host: loopbackAddress(flags.text("bind-address") ?? "localhost", "bind-address"),
    port: portOf(flags.text("secure-port") ?? "6443"),
    clientAuthority: readFlagFile(flags, "client-ca-file", String),
    serving: servingPairOf(flags),
  };
  const audit = flags.text("audit-policy-file") ? await import("./audit-log.js") : undefined;
  const onIdentified = audit?.auditLogOf(flags);

  const pool = sharedPool();
  const { engine, close } = await openEmbedded({
    mode: nodes === undefined ? "envtest" : "cluster",
    pool,
    store,
    nodes,
    settings,
    access,
    servingCert: listening.serving.cert,
    onError: (error, key) => warn(`${key}: ${messageOf(error)}`),
  });
  for (const apiVersion of withheld) engine.catalog.withhold(apiVersion);
  const server = await startServer({
    engine,
    ...listening,
    onIdentified,
    onRequest: ({ verb, path, error }) => error && warn(`${verb} ${path}: ${messageOf(error)}`),
  });
  // A suite soon writes, and may allow that only a second.
  pool.warmUp("admission");
  return () => server.close().finally(close);
};

function portOf(text: string): number {
  if (/^\d+$/.test(text) && 1 <= Number(text) && Number(text) <= 65535) return Number(text);
  throw refuseFlag("secure-port", `"${text}" is not a port from 1 to 65535.`);
}

/** In etcd's data folder, where the next server on the same etcd and prefix finds it. */
async function storeOf(flags: ApiServerFlags): Promise<Store | undefined> {
  const prefix = (flags.text("etcd-prefix") ?? "registry").replace(/^\/+|\/+$/g, "");
  for (const url of flags.list("etcd-servers") ?? []) {
    const folder = await dataFolderOf(url);
    if (folder) return openStore(join(folder, `slipway-${encodeURIComponent(prefix)}`));
  }
  warn("Slipway's etcd is not at --etcd-servers, so objects last only as long as this process.");
  return undefined;
}
