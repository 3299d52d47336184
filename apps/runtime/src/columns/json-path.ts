// Kubernetes' own dialect of JSONPath. It predates RFC 9535, and libraries that follow the RFC
// refuse what printer columns commonly hold: dashes in names, `\.`, a leading dot without `$`.
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../conventions/value-at.js";

export type Query = (value: JsonValue) => JsonValue[];

const QUOTED = `"[^"]*"|'[^']*'`;
const FILTER = /^\[\?\(\s*@([^!<>=\s]*)\s*(?:([!<>=]=?)\s*(.*?))?\s*\)\]$/;
const STEP = new RegExp(
  `\\.(?=\\.)|\\.(?:\\\\.|[^.[\\]\\s\\\\])*|\\[\\?\\((?:${QUOTED}|[^)"'])*\\)\\]|\\[[^\\]]*\\]`,
  "gy",
);

/** Far above real use. It keeps parsing, and a query's fan-out, small. */
const MAX_LENGTH = 1024;

/** Undefined if the path is not understood. */
export function compileJsonPath(path: string): Query | undefined {
  if (path.length > MAX_LENGTH) return undefined;
  const texts = path.match(STEP) ?? [];
  const steps = texts.map((text, index) => compileStep(text, texts[index + 1]));
  if (texts.join("") !== path.trimEnd() || !steps.every((step) => step !== undefined)) {
    return undefined;
  }
  // Two descents may reach the same value, and repeats would multiply with each further one.
  return (value) =>
    steps.reduce((found: JsonValue[], step) => [...new Set(found.flatMap(step))], [value]);
}

const childrenOf: Query = (value) =>
  typeof value === "object" && value !== null ? Object.values(value) : [];

const descend: Query = (value) => [value, ...childrenOf(value).flatMap(descend)];

function member(name: string): Query {
  return (value) => {
    const found = valueAt(value, name);
    return found === undefined ? [] : [found];
  };
}

function compileStep(text: string, next: string | undefined): Query | undefined {
  if (text === ".") return next?.startsWith(".") ? descend : (value) => [value];
  if (text === ".*" || text === "[*]") return childrenOf;
  if (text.startsWith(".")) return member(text.slice(1).replaceAll("\\", ""));
  if (text.startsWith("[?")) return compileFilter(text);
  // Kubernetes reads a quoted name as a path, so a dot in it must be escaped as well.
  if (/^\['[^']*'\]$/.test(text)) return compileJsonPath(`.${text.slice(2, -2)}`);
  const [, from, colon, to] = /^\[(-?\d*)(?:(:)(-?\d*))?\]$/.exec(text) ?? [];
  if (from === undefined) return undefined;
  const start = Number(from);
  const end = colon ? Number(to || Infinity) : start + 1 || Infinity;
  return (value) => (Array.isArray(value) ? value.slice(start, end) : []);
}

type Scalar = string | number | boolean;

const COMPARISONS: Record<string, (a: Scalar, b: Scalar) => boolean> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function literal(text: string): Scalar {
  if (/^["']/.test(text)) return text.slice(1, -1);
  return text === "true" || text === "false" ? text === "true" : Number(text);
}

function compileFilter(text: string): Query | undefined {
  const [, path, operator, operand = ""] = FILTER.exec(text) ?? [];
  const query = path === undefined ? undefined : compileJsonPath(path);
  const compare = operator === undefined ? () => true : COMPARISONS[operator];
  if (!query || !compare) return undefined;
  const wanted = literal(operand);
  const passes = (item: JsonValue) => {
    const [found] = query(item);
    const isComparable = operator === undefined || typeof found === typeof wanted;
    return found !== undefined && isComparable && compare(found as Scalar, wanted);
  };
  return (value) => (Array.isArray(value) ? value.filter(passes) : []);
}
