// What Kubernetes charges for one call at worst, and how large it takes the result to be.
import { byName } from "../by-name.js";
import { DYN, type Type } from "../types.js";

/** The size of what Kubernetes cannot bound. Any cost that grows with it passes every limit. */
export const UNBOUNDED = 2 ** 64;

export type Operand = Readonly<{
  type: Type;
  /** The most items or bytes that it may have. */
  size: number;
  /** The same for each item of a list. */
  itemSize: number;
  /** If it is a constant, its value. */
  value?: unknown;
}>;

/** Without a `size`, the result's is told by its type. */
export type Price = Readonly<{ cost: number; size?: number }>;

/** Undefined for an overload that takes constant time. A method's target comes first. */
type Pricing = (a: Operand, b: Operand, c: Operand) => Price | undefined;

const NOTHING: Operand = { type: DYN, size: 0, itemSize: 0 };
const LONGEST_FORMAT_PATTERN = 128;

/** Reading ten bytes costs one unit. */
const read = (bytes: number): number => Math.ceil(bytes * 0.1);
const match = (text: Operand, pattern: Operand) =>
  read(text.size + 1) * Math.ceil(pattern.size / 4);

const isText = ({ name }: Type) => name === "string" || name === "bytes";
const isOpaque = ({ type }: Operand) => /^(net|kubernetes)\./.test(type.name);
const mayBeText = ({ type }: Operand) => isText(type) || type.name === "dyn";
const readText = (text: Operand) => (mayBeText(text) ? read(text.size) : 0);
const compare = (a: Operand, b: Operand): Price => ({ cost: read(Math.min(a.size, b.size)) });

function scan({ type, size, itemSize }: Operand): Price {
  if (type.name !== "list") return { cost: read(size) };
  return { cost: size * (type.item && isText(type.item) ? 1 + read(itemSize) : 1) };
}

function replacedSize(text: Operand, old: Operand, fresh: Operand): number {
  const shortest = typeof old.value === "string" ? old.size : 0;
  if (shortest === 0) return text.size + (text.size + 1) * fresh.size;
  return fresh.size <= shortest ? text.size : Math.ceil(text.size / shortest) * fresh.size;
}

function join(list: Operand, separator: Operand): Price {
  const items = list.type.name === "list" ? list.size * list.itemSize : 0;
  const size = items + Math.max(list.size - 1, 0) * separator.size;
  return { cost: read(size), size };
}

function add(a: Operand, b: Operand): Price | undefined {
  const size = a.size + b.size;
  if (mayBeText(a) && mayBeText(b)) return { cost: read(size), size };
  return a.type.name === "list" || b.type.name === "list" ? { cost: 1, size } : undefined;
}

const TABLE: Record<string, Pricing> = {
  "_&&_ _||_": () => ({ cost: 0 }),
  // Kubernetes' own types have no size, and it prices only their `==`.
  "_==_": (a, b) => (isOpaque(a) && isOpaque(b) ? undefined : compare(a, b)),
  "_!=_": compare,
  "_<_ _<=_ _>_ _>=_": (a, b) => (mayBeText(a) && mayBeText(b) ? compare(a, b) : undefined),
  "_+_": add,
  "@in": (_, { type, size }) => (type.name === "map" ? undefined : { cost: size }),

  "startsWith endsWith": (_, part) => ({ cost: read(part.size) }),
  contains: (text, part) => ({ cost: read(text.size) * read(part.size) }),
  matches: (text, pattern) => ({ cost: match(text, pattern) }),
  "find findAll": (text, pattern) => ({ cost: match(text, pattern), size: text.size }),
  "lowerAscii upperAscii substring trim url": ({ size }) => ({ cost: read(size), size }),
  replace: (text, old, fresh) => ({
    cost: read(2 * text.size),
    size: replacedSize(text, old, fresh),
  }),
  split: ({ size }, _, { value: limit }) => ({
    cost: read(2 * size),
    size: typeof limit === "bigint" ? Number(BigInt.asUintN(64, limit)) : size,
  }),
  join,
  "strings.quote": ({ size }) => ({ cost: read(size), size: 2 * size + 2 }),
  bytes: (it) =>
    it.type.name === "bytes" ? undefined : { cost: read(it.size), size: 4 * it.size },
  string: ({ type, size }) =>
    type.name === "bytes" || type.name === "dyn" ? { cost: read(size), size } : undefined,

  "isSorted sum min max indexOf lastIndexOf": scan,
  "sets.contains sets.intersects": (a, b) => ({ cost: 1 + a.size * b.size }),
  "sets.equivalent": (a, b) => ({ cost: 1 + 2 * a.size * b.size }),

  "format quantity isQuantity semver isSemver cidr isIP isCIDR": ({ size }) => ({
    cost: read(size),
  }),
  ip: (it) => (mayBeText(it) ? { cost: read(it.size) } : undefined),
  "ip.isCanonical": ({ size }) => ({ cost: read(2 * size) }),
  containsIP: (_, address) => ({ cost: 4 + readText(address) }),
  containsCIDR: (_, range) => ({ cost: 7 + readText(range) }),
  validate: (_, text) => ({ cost: (read(text.size) * LONGEST_FORMAT_PATTERN) / 4 }),
};

const PRICINGS = byName(TABLE);

export function priceOf(name: string, operands: readonly Operand[], isMethod: boolean): Price {
  // Kubernetes prices `a.matches(b)`, and overlooks `matches(a, b)`. Published CRDs rely on that.
  if (name === "matches" && !isMethod) return { cost: 1 };
  const [a = NOTHING, b = NOTHING, c = NOTHING] = operands;
  return PRICINGS.get(name)?.(a, b, c) ?? { cost: 1 };
}
