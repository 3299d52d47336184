// Selectors and labels are plain data, so anything can be passed for one.
import { describeType, invalidArgument, isJsonObject } from "@slipway/core";
import { InvalidSelectorError } from "./errors.js";
import type { Labels, Operator, Requirement, Selector } from "./selector.js";

const OPERATORS = new Set<Operator>(["=", "==", "!=", "in", "notin", "exists", "!", "gt", "lt"]);

/** A list up to this long is scanned. A longer one is checked once, and bisected if it ascends. */
const SHORT_LIST = 16;
/** No copy of their values is kept, since whoever made a list may still change it. */
const ascendingLists = new WeakSet<readonly string[]>();

/** So that a long list tested against as many objects is not quadratic. */
export function isListed(values: readonly string[], value: string): boolean {
  if (values.length <= SHORT_LIST || !ascendingLists.has(values)) return values.includes(value);
  let low = 0;
  let high = values.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as string) < value) low = middle + 1;
    else high = middle;
  }
  return values[low] === value;
}

/** Strictly, so that no text repeats. */
export function isAscending(texts: readonly string[]): boolean {
  return texts.every((text, at) => at === 0 || (texts[at - 1] as string) < text);
}

export function checkSelector(selector: Selector): void {
  if (!Array.isArray(selector?.requirements)) {
    const sources = "parseSelector, fromLabelSelector or fromServiceSelector";
    const reason = `must come from ${sources}, got ${describeType(selector)}`;
    throw new InvalidSelectorError("selector", reason);
  }
  const at = selector.requirements.findIndex(isMalformed);
  if (at < 0) return;
  const reason = `needs a key, a list of strings as values, and an op of ${[...OPERATORS].join(" ")}`;
  throw new InvalidSelectorError(`requirements[${at}]`, reason);
}

function isMalformed(requirement: Requirement): boolean {
  if (typeof requirement?.key !== "string" || !OPERATORS.has(requirement.op)) return true;
  const { op, values } = requirement;
  if (!Array.isArray(values)) return op !== "exists" && op !== "!";
  const isLong = values.length > SHORT_LIST;
  if (isLong && ascendingLists.has(values)) return false;
  if (values.some((value) => typeof value !== "string")) return true;
  if (isLong && isAscending(values)) ascendingLists.add(values);
  return false;
}

/** An undefined value is an absent label. Null is the empty string, as Kubernetes decodes it. */
export function checkLabels(labels: Labels | null | undefined): void {
  if (labels === undefined || labels === null) return;
  if (!isJsonObject(labels)) throw invalidArgument("labels", "an object of strings", labels);
  for (const key in labels) {
    const value = labels[key] ?? "";
    if (typeof value === "string") continue;
    throw invalidArgument(`The label ${JSON.stringify(key)}`, "a string", value);
  }
}
