import { CelScalar, type CelValue, celFunc, celMethod } from "@bufbuild/cel";
import { tagged, untag } from "../values.js";

const { BOOL, DYN, INT, STRING } = CelScalar;

const NUMBER = /^(0|[1-9]\d{0,18})$/;
const IDENTIFIER = /^[0-9A-Za-z-]+$/;
const isNumeric = (text: string): boolean => /^\d+$/.test(text);

function partsOf(text: string) {
  const [, core = "", prerelease, build] = /^([^+-]*)(?:-([^+]*))?(?:\+(.*))?$/s.exec(text) ?? [];
  return {
    core: core.split("."),
    prerelease: prerelease?.split(".") ?? [],
    build: build?.split(".") ?? [],
  };
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
function normalise(text: string): string {
  const [, core = "", rest = ""] = /^v?([^+-]*)(.*)$/s.exec(text) ?? [];
  const numbers = core.split(".").map((part) => part.replace(/^0+(?=\d)/, ""));
  while (numbers.length < 3 && rest === "") numbers.push("0");
  return numbers.join(".") + rest;
}

/** The version without its build, which has no part in comparisons. Undefined if it is none. */
function read(given: string, isLenient = false): string | undefined {
  const text = isLenient ? normalise(given) : given;
  const { core, prerelease, build } = partsOf(text);
  const isValid =
    core.length === 3 &&
    [...core, ...prerelease.filter(isNumeric)].every((part) => NUMBER.test(part)) &&
    [...prerelease, ...build].every((part) => IDENTIFIER.test(part));
  return isValid ? text.split("+", 1)[0] : undefined;
}

function parse(text: string, isLenient = false): CelValue {
  const version = read(text, isLenient);
  if (version === undefined) throw new Error(`${JSON.stringify(text)} is not a valid semver`);
  return tagged("semver", version);
}

function open(value: CelValue) {
  const text = untag("semver", value);
  if (typeof text !== "string") throw new Error("no such overload");
  return partsOf(text);
}

function compareIdentifiers(a: string[], b: string[]): number {
  const index = a.findIndex((part, at) => part !== b[at]);
  const [left, right] = [a[index], b[index]];
  if (left === undefined || right === undefined) return Math.sign(a.length - b.length);
  if (isNumeric(left) !== isNumeric(right)) return isNumeric(left) ? -1 : 1;
  const isLess = isNumeric(left) ? BigInt(left) < BigInt(right) : left < right;
  return isLess ? -1 : 1;
}

/** -1, 0 or 1. Undefined unless the first value is a version. */
export function compareSemvers(first: CelValue, second: CelValue): number | undefined {
  if (untag("semver", first) === undefined) return undefined;
  const [a, b] = [open(first), open(second)];
  const releaseWins = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
  return (
    compareIdentifiers(a.core, b.core) ||
    releaseWins ||
    compareIdentifiers(a.prerelease, b.prerelease)
  );
}

export const semverFunctions = [
  celFunc("semver", [STRING], DYN, (text) => parse(text)),
  celFunc("semver", [STRING, BOOL], DYN, parse),
  celFunc("isSemver", [STRING], BOOL, (text) => read(text) !== undefined),
  celFunc(
    "isSemver",
    [STRING, BOOL],
    BOOL,
    (text, isLenient) => read(text, isLenient) !== undefined,
  ),
  ...["major", "minor", "patch"].map((name, index) =>
    celMethod(name, DYN, [], INT, function () {
      return BigInt(open(this).core[index] ?? 0);
    }),
  ),
];
