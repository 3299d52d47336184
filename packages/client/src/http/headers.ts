import type { IncomingMessage } from "node:http";
import type { Impersonation } from "../connection.js";

/** Node sends and reads each character of a header as one byte, and Kubernetes means UTF-8. */
const encode = (text: string): string => Buffer.from(text).toString("latin1");
const decode = (header: string): string => Buffer.from(header, "latin1").toString();

export function impersonationHeaders(as: Impersonation | undefined): Record<string, string[]> {
  if (!as) return {};
  const extras = Object.entries(as.extra ?? {}).map(([key, values]) => {
    return [`Impersonate-Extra-${encodeURIComponent(key)}`, values] as const;
  });
  const headers: (readonly [string, readonly string[]])[] = [
    ["Impersonate-User", [as.user]],
    ["Impersonate-Uid", as.uid ? [as.uid] : []],
    ["Impersonate-Group", as.groups ?? []],
    ...extras,
  ];
  const sent = headers.filter(([, values]) => values.length > 0);
  return Object.fromEntries(sent.map(([name, values]) => [name, values.map(encode)]));
}

export function warningsOf({ headers }: IncomingMessage): string[] {
  const warnings = decode(headers.warning ?? "").matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...warnings].map(([, quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
}

/** The header is either seconds or a date. */
export function retryAfterSecondsOf({ headers }: IncomingMessage): number | undefined {
  const text = headers["retry-after"] ?? "";
  const seconds = /^\d+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
