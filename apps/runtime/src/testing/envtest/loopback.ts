import { refuseFlag } from "./flags.js";

/** The address to listen on or connect to, which must be of this machine alone. */
export function loopbackAddress(host: string, flag: string): string {
  if (host === "localhost") return "127.0.0.1";
  if (host === "::1" || host === "[::1]") return "::1";
  if (/^127(\.\d{1,3}){3}$/.test(host)) return host;
  throw refuseFlag(flag, `${host} is not on loopback. Use 127.0.0.1.`);
}

/** Of a URL such as `http://127.0.0.1:2379`. */
export function loopbackEndpoint(text: string, flag: string): { host: string; port: number } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:") throw refuseFlag(flag, `"${text}" is not an http:// URL.`);
  return { host: loopbackAddress(url.hostname, flag), port: Number(url.port || 80) };
}
