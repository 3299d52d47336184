// The library declares `dyn` wherever it has no words for a type: for type parameters, and for the
// types that Kubernetes adds. This table says what those functions really take and give.
import type { CelType } from "@bufbuild/cel";
import { memoize } from "../conventions/memoize.js";
import { byName } from "./by-name.js";
import { environment } from "./environment.js";
import { DYN, listOf, OPTIONAL, type Type, UNTYPED } from "./types.js";

export type Signature = Readonly<{ target?: Type; parameters: Type[]; result: Type }>;

/** The type parameters of the table. */
export const PARAMETERS: ReadonlySet<string> = new Set(["A", "K"]);

/** The types that the table spells in short. */
const FULL_NAMES: Record<string, string> = {
  optional: OPTIONAL,
  Duration: "google.protobuf.Duration",
  Timestamp: "google.protobuf.Timestamp",
  Quantity: "kubernetes.Quantity",
  Semver: "kubernetes.Semver",
  URL: "kubernetes.URL",
  Format: "kubernetes.NamedFormat",
  IP: "net.IP",
  CIDR: "net.CIDR",
  Authorizer: "kubernetes.authorization.Authorizer",
  PathCheck: "kubernetes.authorization.PathCheck",
  GroupCheck: "kubernetes.authorization.GroupCheck",
  ResourceCheck: "kubernetes.authorization.ResourceCheck",
  Decision: "kubernetes.authorization.Decision",
};

const ORDERED = "int uint double bool string bytes Duration Timestamp".split(" ");
const SUMMABLE = "int uint double Duration".split(" ");

/** Functions that share their overloads, and then each overload as `target.(parameters) result`. */
const TABLE: Record<string, string[]> = {
  "_&&_ _||_": ["(bool, bool) bool"],
  "@not_strictly_false": ["(bool) bool"],
  "_?_:_": ["(bool, A, A) A"],
  "_==_ _!=_": ["(A, A) bool"],
  "_+_": ["(list<A>, list<A>) list<A>"],
  "@in": ["(A, list<A>) bool", "(K, map<K,A>) bool"],
  "_[_]": [
    "(list<A>, int) A",
    "(map<K,A>, K) A",
    "(optional<list<A>>, int) optional<A>",
    "(optional<map<K,A>>, K) optional<A>",
  ],
  type: ["(A) type"],
  dyn: ["(A) dyn"],
  string: ["(IP) string", "(CIDR) string"],

  "optional.of optional.ofNonZeroValue __some": ["(A) optional<A>"],
  "optional.none": ["() optional<A>"],
  "optional.unwrap __unwrap": ["(list<optional<A>>) list<A>"],
  unwrapOpt: ["list<optional<A>>.() list<A>"],
  hasValue: ["optional<A>.() bool"],
  value: ["optional<A>.() A"],
  or: ["optional<A>.(optional<A>) optional<A>"],
  orValue: ["optional<A>.(A) A"],

  // What the macros of `syntax.ts` call.
  "cel.bind": ["(A) A"],
  __present: ["(map<K,optional<A>>) map<K,A>"],
  __entries: ["(list<A>) list<entry<int,A>>", "(map<K,A>) list<entry<K,A>>"],
  __key: ["(entry<K,A>) K"],
  __value: ["(entry<K,A>) A"],
  __merge: ["(list<map<K,A>>) map<K,A>"],

  "min max": ORDERED.map((type) => `list<${type}>.() ${type}`),
  isSorted: ORDERED.map((type) => `list<${type}>.() bool`),
  sum: SUMMABLE.map((type) => `list<${type}>.() ${type}`),
  "indexOf lastIndexOf": ["list<A>.(A) int"],
  "first last": ["list<A>.() optional<A>"],
  "sets.contains sets.equivalent sets.intersects": ["(list<A>, list<A>) bool"],
  split: ["string.(string) list<string>", "string.(string, int) list<string>"],
  join: ["list<string>.() string", "list<string>.(string) string"],

  quantity: ["(string) Quantity"],
  sign: ["(Quantity) int"],
  isInteger: ["Quantity.() bool"],
  asInteger: ["Quantity.() int"],
  asApproximateFloat: ["Quantity.() double"],
  "add sub": ["Quantity.(Quantity) Quantity", "Quantity.(int) Quantity"],
  "isLessThan isGreaterThan": ["Quantity.(Quantity) bool", "Semver.(Semver) bool"],
  compareTo: ["Quantity.(Quantity) int", "Semver.(Semver) int"],
  semver: ["(string) Semver", "(string, bool) Semver"],
  "major minor patch": ["Semver.() int"],

  url: ["(string) URL"],
  "getScheme getHost getHostname getPort getEscapedPath": ["URL.() string"],
  getQuery: ["URL.() map<string,list<string>>"],
  ip: ["(string) IP", "CIDR.() IP"],
  family: ["IP.() int"],
  "isUnspecified isLoopback isGlobalUnicast": ["IP.() bool"],
  "isLinkLocalUnicast isLinkLocalMulticast": ["IP.() bool"],
  cidr: ["(string) CIDR"],
  masked: ["CIDR.() CIDR"],
  prefixLength: ["CIDR.() int"],
  containsIP: ["CIDR.(IP) bool", "CIDR.(string) bool"],
  containsCIDR: ["CIDR.(CIDR) bool", "CIDR.(string) bool"],
  "format.named": ["(string) optional<Format>"],
  validate: ["Format.(string) optional<list<string>>"],

  serviceAccount: ["Authorizer.(string, string) Authorizer"],
  path: ["Authorizer.(string) PathCheck"],
  group: ["Authorizer.(string) GroupCheck"],
  resource: ["GroupCheck.(string) ResourceCheck"],
  "subresource namespace name": ["ResourceCheck.(string) ResourceCheck"],
  "fieldSelector labelSelector": ["ResourceCheck.(string) ResourceCheck"],
  check: ["PathCheck.(string) Decision", "ResourceCheck.(string) Decision"],
  "allowed errored": ["Decision.() bool"],
  "reason error": ["Decision.() string"],
};

/** A type as the table spells it. A key is always a single word. */
export function typeNamed(text: string): Type {
  if (text === UNTYPED.name) return UNTYPED;
  const [, word = "", key, item] = /^(\w+)(?:<(?:(\w+),)?(.*)>)?$/.exec(text) ?? [];
  const name = FULL_NAMES[word] ?? word;
  return { name, key: key ? typeNamed(key) : undefined, item: item ? typeNamed(item) : undefined };
}

function readSignature(text: string): Signature {
  const [, target, parameters = "", result = ""] = /^(?:(.*)\.)?\((.*)\) (.*)$/.exec(text) ?? [];
  return {
    target: target ? typeNamed(target) : undefined,
    parameters: parameters.split(", ").filter(Boolean).map(typeNamed),
    result: typeNamed(result),
  };
}

const STATED = byName(TABLE);

function fromLibrary(type: CelType): Type {
  if (type.kind === "list") return listOf(fromLibrary(type.element));
  return type.name === "type" ? DYN : { name: type.name };
}

function isExact({ target, parameters, result }: Signature): boolean {
  return [target, ...parameters, result].every(
    (type) => type?.name !== "map" && (type?.item ?? type)?.name !== "dyn",
  );
}

/** Empty if there is no such function. The table replaces the overloads that mention `dyn`. */
export const signaturesOf = memoize(512, (name): readonly Signature[] => {
  const funcs = environment.funcs.find(name);
  const own = STATED.get(name)?.map(readSignature);
  if (!funcs) return own ?? [];
  const declared = [...funcs].map((func) => ({
    target: func.target && fromLibrary(func.target),
    parameters: func.arguments.map(fromLibrary),
    result: fromLibrary(func.result),
  }));
  return own ? [...declared.filter(isExact), ...own] : declared;
});
