// IP addresses and CIDR ranges.
import { SocketAddress } from "node:net";
import { CelScalar, celFunc } from "@bufbuild/cel";
import { type Cidr, cidrContains, ipFamily, parseCidr } from "../../validation/addresses.js";
import { tagged, untag } from "../values.js";
import { parsedType } from "./parsed-type.js";

const { BOOL, DYN, INT, STRING } = CelScalar;

/** In an octet or a prefix length. Older fields of the API allow it, but CEL does not. */
const LEADING_ZERO = /[./]0\d|(^|:)0\d+\./;

/** Kubernetes refuses IPv4 addresses that are written as IPv6. */
function canonicalIp(address: string): string | undefined {
  if (LEADING_ZERO.test(address)) return undefined;
  if (ipFamily(address) !== 6) return ipFamily(address) === 4 ? address : undefined;
  const canonical = new SocketAddress({ address, family: "ipv6" }).address;
  return /^::ffff:.*\./.test(canonical) ? undefined : canonical;
}

const ip = parsedType("ip", "isIP", canonicalIp);

const cidr = parsedType("cidr", "isCIDR", (text) => {
  const range = LEADING_ZERO.test(text) ? undefined : parseCidr(text);
  const address = range && canonicalIp(range.address);
  return address && `${address}/${range.prefixLength}`;
});

const rangeOf = (text: string) => parseCidr(text) as Cidr;

const ipTest = (name: string, pattern: RegExp) =>
  ip.getter(name, BOOL, (text) => pattern.test(text));

const NOT_GLOBAL =
  /^(0\.0\.0\.0|::1?|255\.255\.255\.255)$|^(127|169\.254|22[4-9]|23\d)\.|^(ff..|fe[89ab].):/;

/** The range with the bits beyond its prefix cleared. */
function masked({ address, prefixLength }: Cidr): string {
  const [width, radix, separator] = ipFamily(address) === 4 ? [8, 10, "."] : [16, 16, ":"];
  const [head = [], tail] = address
    .split("::")
    .map((half) => half.split(separator).filter(Boolean));
  const groups = tail
    ? [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail]
    : head;
  const kept = groups.map((group, index) => {
    const cleared = Math.min(width, Math.max(0, (index + 1) * width - prefixLength));
    return ((Number.parseInt(group, radix) >> cleared) << cleared).toString(radix);
  });
  return `${canonicalIp(kept.join(separator))}/${prefixLength}`;
}

export const addressFunctions = [
  ...ip.functions,
  ...cidr.functions,
  celFunc("ip.isCanonical", [STRING], BOOL, (text) => ip.open(text) === text),
  ip.getter("family", INT, (text) => BigInt(ipFamily(text))),
  ipTest("isUnspecified", /^(0\.0\.0\.0|::)$/),
  ipTest("isLoopback", /^(127\.|::1$)/),
  ipTest("isLinkLocalUnicast", /^(169\.254\.|fe[89ab].:)/),
  ipTest("isLinkLocalMulticast", /^(224\.0\.0\.|ff.2:)/),
  ip.getter("isGlobalUnicast", BOOL, (text) => !NOT_GLOBAL.test(text)),
  cidr.getter("ip", DYN, (text) => tagged("ip", rangeOf(text).address)),
  cidr.getter("masked", DYN, (text) => tagged("cidr", masked(rangeOf(text)))),
  cidr.getter("prefixLength", INT, (text) => BigInt(rangeOf(text).prefixLength)),
  cidr.method("containsIP", BOOL, (text, other) => cidrContains(rangeOf(text), ip.open(other))),
  cidr.method("containsCIDR", BOOL, (text, other) => {
    const [outer, inner] = [rangeOf(text), rangeOf(cidr.open(other))];
    return outer.prefixLength <= inner.prefixLength && cidrContains(outer, inner.address);
  }),
  celFunc("string", [DYN], STRING, (value) => {
    const text = untag("ip", value) ?? untag("cidr", value);
    if (typeof text !== "string") throw new Error("no such overload");
    return text;
  }),
];
