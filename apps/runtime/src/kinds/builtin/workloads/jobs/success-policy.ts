import type { SuccessPolicy } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";

const MAX_RULES = 20;
const MAX_INDEXES_BYTES = 64 * 1024;

/** How many indexes a text such as `1,3-5` names, or what is wrong with it. */
function countIndexes(text: string, completions: number): number | string {
  let count = 0;
  let previous = -1;
  for (const interval of text ? text.split(",") : []) {
    const ends = interval.split("-");
    if (ends.length > 2)
      return `the fragment "${interval}" violates the requirement that an index interval can have at most two parts separated by '-'`;
    const unreadable = ends.find((end) => !/^\+?\d+$/.test(end));
    if (unreadable !== undefined)
      return `cannot convert string to integer for index: "${unreadable}"`;
    const [first = 0, last = first] = ends.map(Number);
    if (Math.max(first, last) >= completions) return `too large index: "${Math.max(first, last)}"`;
    if (ends.length === 2 && first >= last)
      return `non-increasing order, previous: ${first}, current: ${last}`;
    if (first <= previous) return `non-increasing order, previous: ${previous}, current: ${first}`;
    count += last - first + 1;
    previous = last;
  }
  return count;
}

export function validateSuccessPolicy({ rules }: SuccessPolicy, completions: number, field: Field) {
  const detail = "at least one rules must be specified when the successPolicy is specified";
  field.at("rules").present(rules, detail);
  field.at("rules").atMostItems(rules, MAX_RULES);
  field.each("rules", rules, ({ succeededCount: count, succeededIndexes: indexes }, rule) => {
    if (count === undefined && indexes === undefined)
      rule.required("at least one of succeededCount or succeededIndexes must be specified");
    rule.at("succeededIndexes").atMostBytes(indexes, MAX_INDEXES_BYTES);
    const named = indexes === undefined ? completions : countIndexes(indexes, completions);
    if (typeof named === "string")
      rule.at("succeededIndexes").invalid(indexes, `error parsing succeededIndexes: ${named}`);
    rule.at("succeededCount").nonNegative(count);
    rule.at("succeededCount").atMost(count, typeof named === "string" ? 0 : named);
  });
}
