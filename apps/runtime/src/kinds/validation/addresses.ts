import { BlockList, isIP } from "node:net";
import type { TextRule } from "./field.js";

export type Cidr = Readonly<{ address: string; prefixLength: number }>;

/** 4 or 6, or 0 for anything that is no address. */
export function ipFamily(text: string): number {
  return text.includes("%") ? 0 : isIP(text);
}

export function parseCidr(text: string): Cidr | undefined {
  const [, address = "", bits] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = ipFamily(address);
  const prefixLength = Number(bits);
  return family && prefixLength <= (family === 4 ? 32 : 128)
    ? { address, prefixLength }
    : undefined;
}

export function cidrContains({ address, prefixLength }: Cidr, other: string): boolean {
  if (ipFamily(address) !== ipFamily(other)) return false;
  const family = ipFamily(address) === 4 ? "ipv4" : "ipv6";
  const block = new BlockList();
  block.addSubnet(address, prefixLength, family);
  return block.check(other, family);
}

export const ipAddress: TextRule = (text) =>
  ipFamily(text) ? [] : ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"];

export const cidr: TextRule = (text) =>
  parseCidr(text) ? [] : ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"];

const SPECIAL_RANGES: [RegExp, string][] = [
  [/^(0\.0\.0\.0|::)$/, "may not be unspecified (0.0.0.0)"],
  [/^(127\.|::1$)/, "may not be in the loopback range (127.0.0.0/8, ::1/128)"],
  [/^(169\.254\.|fe[89ab].:)/i, "may not be in the link-local range (169.254.0.0/16, fe80::/10)"],
  [
    /^(224\.0\.0\.|ff.2:)/i,
    "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)",
  ],
];

/** An address that traffic can be sent to from another machine. */
export const endpointAddress: TextRule = (text) => {
  if (!ipFamily(text)) return ipAddress(text);
  return SPECIAL_RANGES.filter(([range]) => range.test(text)).map(([, message]) => message);
};
