import { deepStrictEqual, strictEqual, throws } from "node:assert/strict";
import {
  BiMultimap,
  formatSelector,
  type Labels,
  matchesSelector,
  parseSelector,
  type Requirement,
  type Selector,
} from "@slipway/bimultimap";

type SelectorCase =
  | { selector: string; valid: false }
  | {
      selector: string;
      valid: true;
      canonical: string;
      requirements: Requirement[];
      matches: { labels: Labels; match: boolean }[];
    };

export function check(testCase: unknown): void {
  const expected = testCase as SelectorCase;
  if (!expected.valid) {
    throws(() => parseSelector(expected.selector), { code: "SELECTOR_SYNTAX" });
    return;
  }
  const selector = parseSelector(expected.selector);
  deepStrictEqual(selector.requirements, expected.requirements);
  strictEqual(formatSelector(selector), expected.canonical);
  for (const { labels, match } of expected.matches) {
    for (const [way, answer] of Object.entries(answers(selector, labels))) {
      strictEqual(answer, match, `${way}: expected ${match} for ${JSON.stringify(labels)}`);
    }
  }
}

/** The index finds a match in one way for a new object and in another for a new selector. */
function answers(selector: Selector, labels: Labels): Record<string, boolean> {
  const key = { namespace: "default", name: "case" };
  const selectorFirst = new BiMultimap();
  selectorFirst.putSelector(key, selector);
  const labelsFirst = new BiMultimap();
  labelsFirst.put(key, labels);
  return {
    matchesSelector: matchesSelector(selector, labels),
    put: selectorFirst.put(key, labels).added.length === 1,
    putSelector: labelsFirst.putSelector(key, selector).added.length === 1,
  };
}
