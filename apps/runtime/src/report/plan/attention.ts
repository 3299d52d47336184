// What a reviewer must not miss. The page, the comment and the terminal all lead with it.
import type { PlannedObject } from "../../rollout/plan/plan-data.js";

type Concern = Readonly<{ label: string; applies(object: PlannedObject): boolean }>;

/** A blocked object counts for what it would come to, since mending the cause sets it going. */
const comesTo = (outcome: string) => (it: PlannedObject) => (it.intended ?? it.outcome) === outcome;

/** The most pressing first. */
const CONCERNS: readonly Concern[] = [
  { label: "conflict", applies: comesTo("conflict") },
  { label: "failed", applies: comesTo("failed") },
  { label: "deleted", applies: comesTo("deleted") },
  { label: "replaced", applies: ({ replaced }) => replaced === true },
  { label: "at risk", applies: ({ atRisk }) => atRisk === true },
  // One that is forced or yielded stops nothing.
  { label: "contested", applies: ({ conflicts = [] }) => conflicts.length > 0 },
];

const rankOf = (object: PlannedObject) => CONCERNS.findIndex(({ applies }) => applies(object));

export function needsAttention(object: PlannedObject): boolean {
  return rankOf(object) >= 0;
}

/** Those that need attention, the most pressing first. */
export function attentionAmong<T extends PlannedObject>(objects: readonly T[]): T[] {
  return objects.filter(needsAttention).sort((a, b) => rankOf(a) - rankOf(b));
}

/** What becomes of the object, in a word or three: `replaced`, `blocked, then deleted`. */
export function fateOf(object: PlannedObject): string {
  const { outcome, intended } = object;
  const concern = CONCERNS[rankOf(object)]?.label;
  const plain = intended ?? outcome;
  const isQualifier = concern === "at risk" || concern === "contested";
  const fate = isQualifier ? `${plain}, ${concern}` : (concern ?? plain);
  return intended ? `blocked, then ${fate}` : fate;
}

/** Whether the apply would write it, now or once nothing blocks it. */
export function isWritten({ outcome, intended = outcome }: PlannedObject): boolean {
  return intended === "created" || intended === "changed";
}
