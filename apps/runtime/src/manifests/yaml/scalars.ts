// kubectl's dialect is neither YAML 1.1 nor 1.2: it has the first's booleans and octals, the
// second's `0o`, and no dates or base-60 numbers.

type Scalar = string | number | boolean | null;

function inThreeCases(words: string[], value: Scalar): [string, Scalar][] {
  const spellings = words.flatMap((word) => [
    word,
    word.charAt(0).toUpperCase() + word.slice(1),
    word.toUpperCase(),
  ]);
  return spellings.map((spelling) => [spelling, value]);
}

const WORDS = new Map<string, Scalar>([
  ...inThreeCases(["y", "yes", "on", "true"], true),
  ...inThreeCases(["n", "no", "off", "false"], false),
  ...inThreeCases(["", "~", "null"], null),
]);

const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** Go reads 64 bits at most as an integer, and this is more text than those can take. */
const MAX_INTEGER_LENGTH = 100;

function resolveInteger(digits: string): number | bigint | undefined {
  const [, sign, magnitude] = (digits.length <= MAX_INTEGER_LENGTH && INTEGER.exec(digits)) || [];
  if (magnitude === undefined) return undefined;
  const size = BigInt(magnitude.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  if (value >= 2n ** 64n || value < -(2n ** 63n)) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** What an unquoted scalar means. Integers that a double would round are `bigint`. */
export function resolvePlain(text: string): Scalar | bigint {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const digits = text.replaceAll("_", "");
  const integer = resolveInteger(digits);
  if (integer !== undefined) return integer;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

/** A scalar key as a string. kubectl prints a float key at 32-bit precision. */
export function keyText(key: string | number | boolean | bigint): string {
  if (typeof key !== "number" || Number.isInteger(key)) return String(key);
  const single = Math.fround(key);
  for (let digits = 1; ; digits++) {
    const rounded = Number(single.toPrecision(digits));
    if (Math.fround(rounded) === single) return String(rounded);
  }
}
