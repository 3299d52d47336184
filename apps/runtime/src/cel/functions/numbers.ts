// The library reads numbers by JavaScript's rules, where "" is 0 and "abc" is NaN. Go refuses both.
import { CelScalar, celFunc, celUint } from "@bufbuild/cel";

const { DOUBLE, INT, STRING, UINT } = CelScalar;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const INFINITE = /^[+-]?inf(inity)?$/i;

export function conversionError(type: string): Error {
  return new Error(`type conversion error from 'string' to '${type}'`);
}

function readInt(text: string): bigint {
  const value = /^[+-]?0*\d{1,19}$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || BigInt.asIntN(64, value) !== value) throw conversionError("int");
  return value;
}

function readUint(text: string): bigint {
  const value = /^0*\d{1,20}$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || BigInt.asUintN(64, value) !== value) throw conversionError("uint");
  return value;
}

function readDouble(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (INFINITE.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (!DECIMAL.test(text) || !Number.isFinite(Number(text))) throw conversionError("double");
  return Number(text);
}

export const numberFunctions = [
  celFunc("int", [STRING], INT, readInt),
  celFunc("uint", [STRING], UINT, (text) => celUint(readUint(text))),
  celFunc("double", [STRING], DOUBLE, readDouble),
];
