import { describeType, invalidArgument } from "./arguments.js";
import { SlipwayError } from "./errors.js";

/** The family of suffix that a quantity is written with: `Ki`, `k` or `e3`. */
export type QuantityFormat = "BinarySI" | "DecimalSI" | "DecimalExponent";

/** A Kubernetes quantity, such as `500m` or `1.5Gi`. It prints as `canonical`. Compare two by `nano`. */
export type Quantity = Readonly<{
  /** The value × 10^9. Finer digits are rounded away from zero, as Kubernetes does. */
  nano: bigint;
  /** The value × 1000, rounded away from zero. */
  milli: bigint;
  format: QuantityFormat;
  /** The normal form: `1.5Gi` becomes `1536Mi`. */
  canonical: string;
}>;

/** Both limits are far above real use. They keep the arithmetic on any input instant. */
const MAX_LENGTH = 256;
const MAX_EXPONENT = 308;

const FORMATS: readonly QuantityFormat[] = ["BinarySI", "DecimalSI", "DecimalExponent"];

const NANOS_PER_UNIT = 10n ** 9n;
const NANOS_PER_MILLI = 10n ** 6n;
const MAX_BINARY_NANOS = (2n ** 63n - 1n) * NANOS_PER_UNIT;

/** The index is the power of 1000 that the suffix has when counting in nanos. */
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/** The index is the power of 1024. */
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?([KMGTPE]i|[eE][+-]?\d+|[numkMGTPE]?)$/;

/** What a suffix multiplies by, to give nanos: `2^twos × 10^tens`. */
type Scale = Readonly<{ format: QuantityFormat; twos: number; tens: number }>;

/** Reads a quantity exactly. As in Kubernetes, a binary one is capped at 2^63 - 1. */
export function parseQuantity(quantity: string | number): Quantity {
  if (
    typeof quantity !== "string" &&
    typeof quantity !== "number" &&
    typeof quantity !== "bigint"
  ) {
    const message = `A quantity must be a string or a number, got ${describeType(quantity)}.`;
    throw new SlipwayError("INVALID_QUANTITY", message);
  }
  const text = String(quantity);
  if (text.length > MAX_LENGTH) {
    throw invalid(`${text.slice(0, 20)}...`, `it is longer than ${MAX_LENGTH} characters`);
  }
  const parts = QUANTITY.exec(text);
  if (!parts) {
    throw invalid(text, "write a number with an optional suffix, such as 500m, 2, 1.5Gi or 1e6");
  }
  const [, sign, whole = "", fraction = "", suffix = ""] = parts;
  const scale = scaleOf(suffix, text);
  const digits = BigInt(whole + fraction) << BigInt(scale.twos);
  let size = timesPowerOfTen(digits, scale.tens - fraction.length);
  let { format } = scale;
  if (format === "BinarySI") {
    if (size > MAX_BINARY_NANOS) size = MAX_BINARY_NANOS;
    if (size > 0n && size < NANOS_PER_UNIT) format = "DecimalSI";
  }
  const signed = (amount: bigint): bigint => (sign === "-" ? -amount : amount);
  const parsed = {
    nano: signed(size),
    milli: signed(divideRoundingUp(size, NANOS_PER_MILLI)),
    format,
    canonical: formatQuantity({ nano: signed(size) }, format),
  };
  // Not enumerable, so that a quantity still copies and compares as plain data.
  Object.defineProperty(parsed, "toString", { value: printQuantity });
  return Object.defineProperty(parsed, Symbol.toPrimitive, { value: toPrimitive });
}

/** As text, `2Mi > 1Gi` would be true. */
function toPrimitive(this: Quantity, hint: string): string {
  if (hint !== "number") return this.canonical;
  const message = `${this.canonical} is not a number. Compare and add quantities by their nano.`;
  throw new SlipwayError("INVALID_QUANTITY", message);
}

function printQuantity(this: Quantity): string {
  return this.canonical;
}

/** Writes an amount in normal form, without rounding. `BinarySI` applies only to whole values. */
export function formatQuantity(
  amount: Readonly<{ nano: bigint } | { milli: bigint }>,
  format: QuantityFormat = "DecimalSI",
): string {
  const nano = nanosOf(amount);
  if (!FORMATS.includes(format)) {
    throw invalidArgument("format", `one of ${FORMATS.join(", ")}`, format);
  }
  if (nano === 0n) return "0";
  if (nano < 0n) return `-${formatQuantity({ nano: -nano }, format)}`;

  if (format === "BinarySI" && nano % NANOS_PER_UNIT === 0n && nano >= 1024n * NANOS_PER_UNIT) {
    const { rest, power } = factorOut(nano / NANOS_PER_UNIT, 1024n, BINARY_SUFFIXES.length - 1);
    return `${rest}${BINARY_SUFFIXES[power]}`;
  }
  if (format === "DecimalExponent") {
    const { rest, power } = factorOut(nano, 1000n, Number.POSITIVE_INFINITY);
    const exponent = 3 * power - 9;
    return exponent === 0 ? `${rest}` : `${rest}e${exponent}`;
  }
  const { rest, power } = factorOut(nano, 1000n, DECIMAL_SUFFIXES.length - 1);
  return `${rest}${DECIMAL_SUFFIXES[power]}`;
}

function nanosOf(amount: Readonly<{ nano?: bigint; milli?: bigint }>): bigint {
  if (typeof amount?.nano === "bigint") return amount.nano;
  if (typeof amount?.milli === "bigint") return amount.milli * NANOS_PER_MILLI;
  throw invalidArgument("amount", "{ nano } or { milli } with a bigint", amount);
}

function scaleOf(suffix: string, text: string): Scale {
  const thousands = DECIMAL_SUFFIXES.indexOf(suffix);
  if (thousands >= 0) return { format: "DecimalSI", twos: 0, tens: 3 * thousands };
  const kibis = BINARY_SUFFIXES.indexOf(suffix);
  if (kibis >= 0) return { format: "BinarySI", twos: 10 * kibis, tens: 9 };
  const exponent = Number(suffix.slice(1));
  if (Math.abs(exponent) > MAX_EXPONENT) {
    throw invalid(text, `the exponent must be between -${MAX_EXPONENT} and ${MAX_EXPONENT}`);
  }
  return { format: "DecimalExponent", twos: 0, tens: exponent + 9 };
}

function timesPowerOfTen(size: bigint, exponent: number): bigint {
  const factor = 10n ** BigInt(Math.abs(exponent));
  return exponent >= 0 ? size * factor : divideRoundingUp(size, factor);
}

function divideRoundingUp(size: bigint, divisor: bigint): bigint {
  return (size + divisor - 1n) / divisor;
}

/** Splits a positive size into `rest × base^power`, with the highest power allowed. */
function factorOut(size: bigint, base: bigint, maxPower: number): { rest: bigint; power: number } {
  let rest = size;
  let power = 0;
  while (power < maxPower && rest % base === 0n) {
    rest /= base;
    power++;
  }
  return { rest, power };
}

function invalid(text: string, advice: string): SlipwayError<"INVALID_QUANTITY"> {
  const message = `${JSON.stringify(text)} is not a quantity: ${advice}.`;
  return new SlipwayError("INVALID_QUANTITY", message);
}
