import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import tls from "node:tls";
import type { Connection } from "../connection.js";
import type { ClientCertificate } from "./credentials.js";
import { hostOf, proxyFromEnvironment } from "./proxy.js";

/** Requests in flight at once, watches aside. The rest wait for a connection. */
const MAX_CONNECTIONS = 16;

/** The connections to one origin that present one client certificate, or none. */
export type Route = Readonly<{
  requests: http.Agent;
  /** Unbounded, since each watch holds its connection. */
  streams: http.Agent;
  isProxied: boolean;
}>;

export async function openRoute(
  origin: URL,
  connection: Connection,
  certificate: ClientCertificate | undefined,
): Promise<Route> {
  const proxy = connection.proxy ?? proxyFromEnvironment(origin);
  const isSecure = origin.protocol === "https:";
  const secure = isSecure ? tlsOptions(origin, connection.tls, certificate) : {};

  async function agentWith(maxSockets: number): Promise<http.Agent> {
    const pooling = { keepAlive: true, maxSockets };
    if (!proxy) return new (isSecure ? https : http).Agent({ ...pooling, ...secure });
    const agent = await proxyAgent(proxy, isSecure, {
      ...pooling,
      ...trustInProxy(connection.tls),
    });
    // What these agents are constructed with is for the proxy. Their `options` are for the server.
    return Object.assign(agent, { options: { ...pooling, ...secure } });
  }
  const [requests, streams] = await Promise.all([agentWith(MAX_CONNECTIONS), agentWith(Infinity)]);
  return { requests, streams, isProxied: proxy !== undefined };
}

/** Closes the idle connections now, and the others as their calls end. */
export function retireRoute({ requests, streams }: Route): void {
  for (const agent of [requests, streams]) {
    agent.maxFreeSockets = 0;
    for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  }
}

function tlsOptions(
  origin: URL,
  { ca, serverName = hostOf(origin), isInsecure }: Connection["tls"],
  certificate: ClientCertificate | undefined,
): tls.ConnectionOptions {
  // As in Go, any certificate that is given is trusted: an intermediate, or the server's own.
  const trust = { ca, allowPartialTrustChain: ca !== undefined };
  return {
    secureContext: tls.createSecureContext({ ...trust, ...certificate }),
    rejectUnauthorized: !isInsecure,
    servername: isIP(serverName) ? "" : serverName,
    // Node's own check knows no address but that of the socket, which may be a proxy's.
    checkServerIdentity: (_host, peer) => tls.checkServerIdentity(serverName, peer),
  };
}

/** kubectl checks an https:// proxy against the cluster's authority. */
function trustInProxy({ ca, isInsecure }: Connection["tls"]): tls.ConnectionOptions {
  return { ca: ca && [...tls.rootCertificates, ca], rejectUnauthorized: !isInsecure };
}

async function proxyAgent(proxy: URL, isSecure: boolean, options: object): Promise<http.Agent> {
  if (proxy.protocol.startsWith("socks")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // The proxy resolves the server's name, which may be known only behind it.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), options);
  }
  if (isSecure) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
}
