// Stands in for etcd. It stores nothing itself: it tells the API server where its data folder is,
// so that objects last exactly as long as they would in etcd.
import { once } from "node:events";
import { createServer, get } from "node:http";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { ETCD_FLAGS } from "./flag-tables.js";
import { Flags, refuseFlag } from "./flags.js";
import { loopbackEndpoint } from "./loopback.js";
import type { Start } from "./program.js";

const DATA_PATH = "/slipway/data-dir";
const PATIENCE_MS = 10_000;

export const startEtcd: Start = async (args) => {
  const flags = new Flags(args, ETCD_FLAGS);
  const urls = flags.list("listen-client-urls") ?? ["http://localhost:2379"];
  const endpoints = urls.map((url) => loopbackEndpoint(url, "listen-client-urls"));
  const replies = new Map([
    ["/health", JSON.stringify({ health: "true", reason: "" })],
    [DATA_PATH, resolve(flags.text("data-dir") ?? "default.etcd")],
  ]);
  for (const { host, port } of endpoints) {
    const server = createServer(({ url = "" }, response) => {
      const reply = replies.get(url.split("?", 1)[0] ?? "");
      response.writeHead(reply ? 200 : 404).end(reply);
    });
    await once(server.listen(port, host), "listening").catch(({ code }) => {
      throw refuseFlag("listen-client-urls", `cannot listen on port ${port} (${code}).`);
    });
  }
  return async () => {};
};

/** Undefined unless one of our launchers answers at the URL. */
export async function dataFolderOf(url: string): Promise<string | undefined> {
  const endpoint = loopbackEndpoint(url, "etcd-servers");
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    const request = get({ ...endpoint, path: DATA_PATH, agent: false, signal });
    const [response] = await once(request, "response");
    const reply = await text(response);
    return response.statusCode === 200 ? reply : undefined;
  } catch {
    return undefined;
  }
}
