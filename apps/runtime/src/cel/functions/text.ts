// Patterns, and the types that Kubernetes parses from text.
import { SocketAddress } from "node:net";
import {
  type CelInput,
  CelScalar,
  type CelType,
  type CelValue,
  celFunc,
  celList,
  celMethod,
  listType,
} from "@bufbuild/cel";
import { labelValueProblems } from "@slipway/bimultimap";
import { getOwn } from "@slipway/core";
import { quantityOf } from "../../conventions/amounts.js";
import { canonicalQuantity } from "../../structs/scalars.js";
import { type Cidr, cidrContains, ipFamily, parseCidr } from "../../validation/addresses.js";
import type { TextRule } from "../../validation/field.js";
import { formatTest } from "../../validation/formats.js";
import {
  asPrefix,
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  qualifiedName,
} from "../../validation/names.js";
import { compilePattern } from "../../validation/pattern.js";
import { optional, tagged, untag } from "../values.js";
import { compareSemvers } from "./semver.js";

const { BOOL, DOUBLE, DYN, INT, STRING } = CelScalar;

/** A type whose values hold a `Content`. `read` gives undefined for text that is not of the type. */
function parsedType<Content extends CelValue>(
  name: string,
  test: string,
  read: (text: string) => Content | undefined,
) {
  function parse(text: string): Content {
    const content = read(text);
    if (content === undefined) throw new Error(`${JSON.stringify(text)} is not a valid ${name}`);
    return content;
  }
  function open(value: CelValue): Content {
    const content = typeof value === "string" ? parse(value) : untag(name, value);
    if (content === undefined) throw new Error("no such overload");
    return content as Content;
  }
  return {
    open,
    functions: [
      celFunc(name, [STRING], DYN, (text) => tagged(name, parse(text))),
      celFunc(test, [STRING], BOOL, (text) => read(text) !== undefined),
    ],
    getter: (method: string, result: CelType, run: (content: Content) => CelInput) =>
      celMethod(method, DYN, [], result, function () {
        return run(open(this));
      }),
    method: (
      method: string,
      result: CelType,
      run: (content: Content, other: CelValue) => CelInput,
    ) =>
      celMethod(method, DYN, [DYN], result, function (other) {
        return run(open(this), other);
      }),
  };
}

const NANOS = 10n ** 9n;
const quantity = parsedType("quantity", "isQuantity", (text) =>
  text === text.trim() && typeof canonicalQuantity(text) === "string"
    ? quantityOf(text).nano
    : undefined,
);
const nanosOf = (value: CelValue) =>
  typeof value === "bigint" ? value * NANOS : quantity.open(value);
const signOf = (nano: bigint) => BigInt(Math.sign(Number(nano)));
const isWhole = (nano: bigint) => nano % NANOS === 0n && Math.abs(Number(nano / NANOS)) < 2 ** 63;

export function compareQuantities(a: string, b: string): bigint {
  return signOf(quantity.open(a) - quantity.open(b));
}

/** Quantities and versions share these methods, and the library allows each only one overload. */
function comparison(name: string, result: CelType, read: (sign: number) => CelInput) {
  return celMethod(name, DYN, [DYN], result, function (other) {
    return read(
      compareSemvers(this, other) ?? Number(signOf(quantity.open(this) - nanosOf(other))),
    );
  });
}

const quantityFunctions = [
  ...quantity.functions,
  celFunc("sign", [DYN], INT, (value) => signOf(quantity.open(value))),
  quantity.getter("isInteger", BOOL, isWhole),
  quantity.getter("asApproximateFloat", DOUBLE, (nano) => Number(nano) / 1e9),
  quantity.getter("asInteger", INT, (nano) => {
    if (!isWhole(nano)) throw new Error("cannot convert value to integer");
    return nano / NANOS;
  }),
  quantity.method("add", DYN, (nano, other) => tagged("quantity", nano + nanosOf(other))),
  quantity.method("sub", DYN, (nano, other) => tagged("quantity", nano - nanosOf(other))),
  comparison("isLessThan", BOOL, (sign) => sign < 0),
  comparison("isGreaterThan", BOOL, (sign) => sign > 0),
  comparison("compareTo", INT, BigInt),
];

const URL_PARTS =
  /^(?:([a-z][a-z0-9+.-]*):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;
const url = parsedType("url", "isURL", (text) => (formatTest("uri")?.(text) ? text : undefined));
const partOf = (text: string, index: number) => URL_PARTS.exec(text)?.[index] ?? "";

const urlFunctions = [
  ...url.functions,
  url.getter("getScheme", STRING, (text) => partOf(text, 1).toLowerCase()),
  url.getter("getHost", STRING, (text) => partOf(text, 2)),
  url.getter("getHostname", STRING, (text) => partOf(text, 2).replace(/:\d*$|[[\]]/g, "")),
  url.getter("getPort", STRING, (text) => /:(\d*)$/.exec(partOf(text, 2))?.[1] ?? ""),
  url.getter("getEscapedPath", STRING, (text) => partOf(text, 3).replace(/[^%]+/g, encodeURI)),
  url.getter("getQuery", DYN, (text) => {
    const query = new Map<string, string[]>();
    for (const [key, value] of new URLSearchParams(partOf(text, 4))) {
      if (!query.has(key)) query.set(key, []);
      query.get(key)?.push(value);
    }
    return query;
  }),
];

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

const addressFunctions = [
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

const asRule = (format: string) => (text: string) =>
  formatTest(format)?.(text) ? [] : [`invalid ${format}`];

const NAMED_FORMATS: Record<string, TextRule> = {
  dns1123Label: dnsLabel,
  dns1123Subdomain: dnsSubdomain,
  dns1035Label,
  qualifiedName,
  dns1123LabelPrefix: asPrefix(dnsLabel),
  dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  labelValue: labelValueProblems,
  ...Object.fromEntries(["uri", "uuid", "byte", "date", "datetime"].map((f) => [f, asRule(f)])),
};

const formatFunctions = [
  ...Object.keys(NAMED_FORMATS).map((name) =>
    celFunc(`format.${name}`, [], DYN, () => tagged("format", name)),
  ),
  celFunc("format.named", [STRING], DYN, (name) =>
    optional(getOwn(NAMED_FORMATS, name) && tagged("format", name)),
  ),
  celMethod("validate", DYN, [STRING], DYN, function (text) {
    const rule = getOwn(NAMED_FORMATS, String(untag("format", this)));
    if (!rule) throw new Error("no such overload");
    const problems = rule(text);
    return optional(problems.length > 0 ? celList(problems) : undefined);
  }),
];

function findAll(text: string, pattern: string, limit: number): string[] {
  const matcher = compilePattern(pattern).matcher(text);
  const found: string[] = [];
  while (found.length !== limit && matcher.find()) found.push(matcher.group() ?? "");
  return found;
}

const patternFunctions = [
  celFunc("matches", [STRING, STRING], BOOL, (text, pattern) => compilePattern(pattern).test(text)),
  celMethod("find", STRING, [STRING], STRING, function (pattern) {
    return findAll(this, pattern, 1)[0] ?? "";
  }),
  celMethod("findAll", STRING, [STRING], listType(STRING), function (pattern) {
    return findAll(this, pattern, -1);
  }),
  celMethod("findAll", STRING, [STRING, INT], listType(STRING), function (pattern, limit) {
    return findAll(this, pattern, Number(limit));
  }),
];

export const textFunctions = [
  ...quantityFunctions,
  ...urlFunctions,
  ...addressFunctions,
  ...formatFunctions,
  ...patternFunctions,
];
