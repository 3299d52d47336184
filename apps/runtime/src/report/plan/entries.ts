import {
  keyOfResult,
  type Plan,
  type PlannedObject,
  reviewedObjects,
} from "../../rollout/plan/plan-data.js";
import type { Outcome } from "../../rollout/report.js";

/** Each outcome's sign, so that none is told by colour alone. The most pressing come first. */
export const SIGNS: Readonly<Record<Outcome, string>> = {
  conflict: "!",
  failed: "×",
  blocked: "ø",
  deleted: "−",
  changed: "~",
  created: "+",
  kept: "•",
  unchanged: "=",
  skipped: "›",
};

export const OUTCOMES = Object.keys(SIGNS) as Outcome[];

/** A planned object, with its place on the page. */
export type Entry = PlannedObject &
  Readonly<{
    /** Its element's id. It holds nothing of the user's. */
    anchor: string;
    /** `namespace/name`, or the name alone. */
    fullName: string;
  }>;

/** By id, with the phase added for a hook, in the plan's order. */
export type Entries = ReadonlyMap<string, Entry>;

export function entriesOf(plan: Plan): Entries {
  return new Map(
    reviewedObjects(plan).map((object, index) => {
      const fullName = [object.namespace, object.name].filter(Boolean).join("/");
      return [keyOfResult(object), { ...object, anchor: `object-${index}`, fullName }];
    }),
  );
}

/** The classes that give an object its colour. What needs attention is never green. */
export function tintOf({ outcome, replaced, atRisk }: Entry): string {
  return replaced || atRisk ? `${outcome} alarming` : outcome;
}

export function mostPressingFirst(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
}
