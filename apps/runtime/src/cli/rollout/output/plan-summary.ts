// The short form of a plan: what needs attention and why, then a line for each other change.
import {
  attentionAmong,
  fateOf,
  isWritten,
  needsAttention,
} from "../../../report/plan/attention.js";
import { type Plan, type PlannedObject, reviewedObjects } from "../../../rollout/plan/plan-data.js";
import { titleOf } from "../../../rollout/report.js";
import { type Colors, describeConflict, inline, placePrefix, tally } from "./format.js";

type Digest = Readonly<Record<"attention" | "changes", readonly PlannedObject[]>>;

export function digestOf(plan: Plan): Digest {
  const objects = reviewedObjects(plan);
  const others = objects.filter((it) => !needsAttention(it));
  return {
    attention: attentionAmong(objects),
    changes: others.filter((it) => isWritten(it) || isKept(it)),
  };
}

function isKept({ outcome, intended = outcome }: PlannedObject): boolean {
  return intended === "kept";
}

/** It is users' text. The message of one that is blocked is about that, and its own is its first note. */
export function whyKept(object: PlannedObject): string | undefined {
  if (!isKept(object)) return undefined;
  return object.intended ? object.notes[0] : object.message;
}

/** Why an object needs attention. It is users' text. */
export function reasonsOf(object: PlannedObject): string[] {
  const { message, conflicts = [], notes } = object;
  const place = placePrefix(object);
  return [
    ...(message ? [place + message] : []),
    ...conflicts.map((conflict) => place + describeConflict(conflict)),
    ...notes,
  ];
}

export function nameInPlan(object: PlannedObject): string {
  return titleOf(object) + (object.hook ? ` (${object.hook} hook)` : "");
}

export function attentionBlock(objects: readonly PlannedObject[], colors: Colors): string[] {
  const lines = objects.flatMap((object) => [
    `  ${colors.red(fateOf(object).padEnd(9))} ${inline(nameInPlan(object))}`,
    ...reasonsOf(object).map((reason) => `      ${inline(reason)}`),
  ]);
  return lines.length > 0 ? [[colors.bold("Needs attention"), ...lines].join("\n")] : [];
}

export function tallyLine(plan: Plan, colors: Colors): string {
  return `${colors.bold("Plan:")} ${tally(reviewedObjects(plan), colors)}.`;
}

export function formatSummary(plan: Plan, colors: Colors): string {
  const { attention, changes } = digestOf(plan);
  const lines = changes.map((object) => {
    const why = whyKept(object);
    return `  ${fateOf(object).padEnd(9)} ${inline(nameInPlan(object) + (why ? ` (${why})` : ""))}`;
  });
  return [
    ...attentionBlock(attention, colors),
    ...(lines.length > 0 ? [[colors.bold("Changes"), ...lines].join("\n")] : []),
    tallyLine(plan, colors),
  ].join("\n\n");
}
