import {
  type CelInput,
  CelScalar,
  type CelType,
  type CelValue,
  celFunc,
  celMethod,
} from "@bufbuild/cel";
import { quantityOf } from "../../conventions/amounts.js";
import { canonicalQuantity } from "../../structs/scalars.js";
import { tagged } from "../values.js";
import { parsedType } from "./parsed-type.js";
import { compareSemvers } from "./semver.js";

const { BOOL, DOUBLE, DYN, INT } = CelScalar;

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

export const quantityFunctions = [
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
