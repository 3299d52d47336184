import { BlockList, isIP, SocketAddress } from "node:net";
import type { TextRule } from "./field.js";

export type Cidr = Readonly<{ address: string; prefixLength: number }>;

/** 4 or 6, or 0 for anything that is no address. */
export function ipFamily(text: string): number {
  const address = plainAddress(text);
  return address.includes("%") ? 0 : isIP(address);
}

/** Older fields take leading zeros in an IPv4 address, and one that is wrapped in IPv6. */
function plainAddress(text: string): string {
  const quad = /^(?:::ffff:)?(\d+\.\d+\.\d+\.\d+)$/i.exec(text)?.[1];
  return quad ? quad.replace(/\b0+(?=\d)/g, "") : text;
}

/** Newer fields take only the one spelling that every program reads alike. */
function isCanonicalAddress(text: string): boolean {
  const family = ipFamily(text);
  if (family === 0) return false;
  const parsed = new SocketAddress({
    address: plainAddress(text),
    family: family === 4 ? "ipv4" : "ipv6",
  });
  return parsed.address === text;
}

export function parseCidr(text: string): Cidr | undefined {
  const [, address = "", bits] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = ipFamily(address);
  const prefixLength = Number(bits);
  return family && prefixLength <= (family === 4 ? 32 : 128)
    ? { address: plainAddress(address), prefixLength }
    : undefined;
}

export function cidrContains({ address, prefixLength }: Cidr, other: string): boolean {
  if (ipFamily(address) !== ipFamily(other)) return false;
  const family = ipFamily(address) === 4 ? "ipv4" : "ipv6";
  const block = new BlockList();
  block.addSubnet(address, prefixLength, family);
  return block.check(plainAddress(other), family);
}

export const ipAddress: TextRule = (text) =>
  ipFamily(text) ? [] : ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"];

export const cidr: TextRule = (text) =>
  parseCidr(text) ? [] : ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"];

export const strictAddress: TextRule = (text) =>
  !ipFamily(text) || isCanonicalAddress(text) ? ipAddress(text) : ["must be in canonical form"];

export const strictCidr: TextRule = (text) => {
  const range = parseCidr(text);
  if (!range) return cidr(text);
  if (!isCanonicalAddress(range.address) || text !== `${range.address}/${range.prefixLength}`)
    return ["must be in canonical form"];
  return bitsOf(range.address).includes("1", range.prefixLength)
    ? ["must not have bits set beyond the prefix length"]
    : [];
};

/** A canonical address in binary. */
function bitsOf(address: string): string {
  const binary = (part: string, radix: number, width: number) =>
    Number.parseInt(part || "0", radix)
      .toString(2)
      .padStart(width, "0");
  const join = (parts: string[], radix: number, width: number) =>
    parts.map((part) => binary(part, radix, width)).join("");
  if (ipFamily(address) === 4) return join(address.split("."), 10, 8);
  const [head = "", tail = ""] = address.split("::").map((half) => join(half.split(":"), 16, 16));
  return head + tail.padStart(128 - head.length, "0");
}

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
  return SPECIAL_RANGES.filter(([range]) => range.test(plainAddress(text))).map(
    ([, message]) => message,
  );
};

/** Whether these are one IPv4 and one IPv6 address. */
export function isDualStack(addresses: readonly string[]): boolean {
  return addresses.map(ipFamily).sort().join() === "4,6";
}
