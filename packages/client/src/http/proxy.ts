// Which proxy a server is reached through. The rules are those of Go, and so of kubectl.
import { BlockList, isIP } from "node:net";
import { invalidKubeconfig } from "../connection.js";

export function parseProxy(address: string): URL | undefined {
  const url = URL.parse(address);
  return url && /^(https?|socks5h?):$/.test(url.protocol) ? url : undefined;
}

/** The host as sockets and certificates have it: an IPv6 address is without its brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function isLoopback(server: URL): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(hostOf(server));
}

/** From `HTTPS_PROXY` or `HTTP_PROXY`, unless the server is on loopback or in `NO_PROXY`. */
export function proxyFromEnvironment(server: URL): URL | undefined {
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = variable(name);
  if (!address || isLoopback(server)) return undefined;
  const exceptions = variable("NO_PROXY").toLowerCase().split(",");
  if (exceptions.some((exception) => covers(exception.trim(), server))) return undefined;
  const proxy = parseProxy(address.includes("://") ? address : `http://${address}`);
  if (proxy) return proxy;
  throw invalidKubeconfig(`${name} must begin with http://, https:// or socks5://.`);
}

function variable(name: string): string {
  return process.env[name] || process.env[name.toLowerCase()] || "";
}

/** An exception is `*`, a CIDR range, or an address or domain with an optional port. */
function covers(exception: string, server: URL): boolean {
  if (exception === "*") return true;
  const host = hostOf(server);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];
  if (network) return isInRange(host, network, Number(bits));

  const [, name = exception, port] = /^\[?([^:]*|(?<=\[).*(?=\]))\]?:(\d+)$/.exec(exception) ?? [];
  const serverPort = server.port || (server.protocol === "https:" ? "443" : "80");
  if (name === "" || (port !== undefined && port !== serverPort)) return false;
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  // `example.com` covers itself and its subdomains; `.example.com` only the subdomains.
  const domain = name.replace(/^\*(?=\.)/, "");
  return domain.startsWith(".") ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** Without `bits`, the range is the one address. */
function isInRange(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  if (version === 0 || isIP(host) !== version || (bits ?? 0) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, family);
  return range.check(host, family);
}
