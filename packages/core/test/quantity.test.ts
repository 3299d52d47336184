import fc from "fast-check";
import { expect, test } from "vitest";
import { formatQuantity, parseQuantity } from "../src/index.js";

test.each([
  ["500m", 500n, "DecimalSI", "500m"],
  ["0.5", 500n, "DecimalSI", "500m"],
  ["1.5Gi", 1536n * 2n ** 20n * 1000n, "BinarySI", "1536Mi"],
  ["+1.G", 10n ** 12n, "DecimalSI", "1G"],
  ["12E3", 12_000_000n, "DecimalExponent", "12e3"],
  ["4E", 4n * 10n ** 21n, "DecimalSI", "4E"],
  ["1000E", 10n ** 24n, "DecimalSI", "1000E"],
  ["-0.1n", -1n, "DecimalSI", "-1n"],
  ["-0", 0n, "DecimalSI", "0"],
  ["0.0005Ki", 512n, "DecimalSI", "512m"],
  ["1.0005Ki", 1_024_512n, "BinarySI", "1024512m"],
  ["8Ei", (2n ** 63n - 1n) * 1000n, "BinarySI", "9223372036854775807"],
])("%s is %s thousandths", (text, milli, format, canonical) => {
  expect(parseQuantity(text)).toMatchObject({ milli, format, canonical });
});

test.each([
  "",
  ".",
  "Ki",
  " 1",
  "1 Gi",
  "1K",
  "1GB",
  "1e",
  "1e1.5",
  "1\n",
  "1e999999999",
  "1e-309",
  "9".repeat(257),
])("%j is refused", (text) => {
  expect(() => parseQuantity(text)).toThrow(expect.objectContaining({ code: "INVALID_QUANTITY" }));
});

test("a value is its digits times its suffix, rounded away from zero", () => {
  const suffixes = {
    n: 1n,
    m: 10n ** 6n,
    "": 10n ** 9n,
    G: 10n ** 18n,
    Mi: 2n ** 20n * 10n ** 9n,
    e2: 10n ** 11n,
  };
  const agrees = fc.property(
    fc.bigInt(0n, 10n ** 12n),
    fc.nat(14),
    fc.constantFrom(...Object.entries(suffixes)),
    (digits, decimals, [suffix, nanos]) => {
      const padded = String(digits).padStart(decimals, "0");
      const point = padded.length - decimals;
      const text = `${padded.slice(0, point)}.${padded.slice(point)}${suffix}`;
      const { nano } = parseQuantity(text);
      const scale = 10n ** BigInt(decimals);
      expect(nano * scale).toBeGreaterThanOrEqual(digits * nanos);
      expect((nano - 1n) * scale).toBeLessThan(digits * nanos);
      expect(parseQuantity(`-${text}`).nano).toBe(-nano);
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});

test("formatting loses nothing", () => {
  const units = fc.constantFrom(1n, 10n ** 6n, 10n ** 12n, 2n ** 20n * 10n ** 9n);
  const formats = fc.constantFrom("BinarySI", "DecimalSI", "DecimalExponent");
  const roundTrips = fc.property(fc.integer(), units, formats, (count, unit, format) => {
    const nano = BigInt(count) * unit;
    expect(parseQuantity(formatQuantity({ nano }, format)).nano).toBe(nano);
  });
  fc.assert(roundTrips, { seed: 1 });
  expect(formatQuantity({ milli: 2n ** 48n * 1000n }, "BinarySI")).toBe("256Ti");
});
