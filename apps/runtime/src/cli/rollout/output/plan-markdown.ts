import picocolors from "picocolors";
import { counted } from "../../../conventions/text.js";
import { fateOf } from "../../../report/plan/attention.js";
import { type Plan, type PlannedObject, reviewedObjects } from "../../../rollout/plan/plan-data.js";
import { changeLines } from "./change-text.js";
import { tally } from "./format.js";
import { codeElement, codeSpan, foldedDiff } from "./markdown.js";
import { digestOf, nameInPlan, reasonsOf, whyKept } from "./plan-summary.js";

/** GitHub's limit is in characters. Bytes are never fewer, however it counts those. */
const MAX_BYTES = 65_536;
/** For the headings, and the sentence on what is left out. */
const RESERVED_BYTES = 1000;
/** So that neither warnings nor one large diff crowd out all the rest. */
const MAX_WARNING_BYTES = 8000;
const MAX_DIFF_BYTES = 16_000;
/** A smaller diff may fit where a larger did not, but making thousands in vain is slow. */
const MAX_MISFITS = 20;
const MAX_REASONS = 5;
const PLAIN = picocolors.createColors(false);

type CommentOptions = Readonly<{ target: string; hasDiffs: boolean }>;

/** Hands out the room in a comment. */
class Budget {
  #bytes: number;

  constructor(bytes: number) {
    this.#bytes = bytes;
  }

  /** Takes room for the text and the break after it, if there is enough. */
  reserve(text: string): boolean {
    const size = Buffer.byteLength(text) + 2;
    if (size > this.#bytes) return false;
    this.#bytes -= size;
    return true;
  }

  /** As many of the texts as fit, from the first on. */
  take(texts: readonly string[]): string[] {
    const end = texts.findIndex((text) => !this.reserve(text));
    return texts.slice(0, end < 0 ? undefined : end);
  }
}

/** One comment for a pull request. Room goes first to what needs attention, and last to diffs. */
export function formatComment(plan: Plan, { target, hasDiffs }: CommentOptions): string {
  const { attention, changes } = digestOf(plan);
  const budget = new Budget(MAX_BYTES - RESERVED_BYTES);
  const opening = budget.take([
    `## Slipway plan: ${tally(reviewedObjects(plan), PLAIN)}`,
    `Target: ${codeSpan(target)}`,
    ...(plan.error ? [`**The plan is incomplete.** ${codeSpan(plan.error)}`] : []),
  ]);
  // Every such object is named before any is explained.
  const named = budget.take(attention.map(itemOf));
  const reasons = budget.take(attention.slice(0, named.length).map(reasonListOf));
  const warnings = budget.take(
    new Budget(MAX_WARNING_BYTES).take(plan.warnings.map((text) => `- ${codeSpan(text)}`)),
  );
  const listed = budget.take(changes.map(changeItemOf));

  // The diff of a new object repeats its manifest, so those come last.
  const isNew = (it: PlannedObject) => Number((it.intended ?? it.outcome) === "created");
  const differing = [...attention, ...changes.toSorted((a, b) => isNew(a) - isNew(b))].filter(
    (it) => hasDiffs && it.changes.length + it.handovers.length > 0,
  );
  const diffs: string[] = [];
  for (const [index, object] of differing.entries()) {
    if (index - diffs.length >= MAX_MISFITS) break;
    const diff = diffOf(object, plan.fieldManager);
    if (budget.reserve(diff)) diffs.push(diff);
  }

  const omissions = leftOut([
    [attention.length - named.length, "object", " in need of attention"],
    [attention.slice(reasons.length).filter(reasonListOf).length, "explanation", ""],
    [plan.warnings.length - warnings.length, "warning", ""],
    [changes.length - listed.length, "other change", ""],
    [differing.length - diffs.length, "diff", ""],
  ]);
  return [
    ...opening,
    ...omissions,
    ...section("Needs attention", named.map((item, at) => item + (reasons[at] ?? "")).join("\n")),
    ...section("Warnings", warnings.join("\n")),
    ...section("Changes", listed.join("\n")),
    ...section("Diffs", diffs.join("\n\n")),
  ].join("\n\n");
}

function section(heading: string, body: string): string[] {
  return body ? [`### ${heading}`, body] : [];
}

function itemOf(object: PlannedObject): string {
  return `- **${fateOf(object)}** ${codeSpan(nameInPlan(object))}`;
}

function changeItemOf(object: PlannedObject): string {
  const why = whyKept(object);
  return why ? `${itemOf(object)}: ${codeSpan(why)}` : itemOf(object);
}

function reasonListOf(object: PlannedObject): string {
  const reasons = reasonsOf(object);
  const items = reasons.slice(0, MAX_REASONS).map(codeSpan);
  if (reasons.length > MAX_REASONS) items.push(`and ${reasons.length - MAX_REASONS} more`);
  return items.map((item) => `\n  - ${item}`).join("");
}

function diffOf(object: PlannedObject, manager: string): string {
  const lines = [
    // GitHub colours a line by its first character.
    ...object.changes
      .flatMap((change) => changeLines(change, manager, PLAIN))
      .map((line) => line.replace(/^( {4})([-+ ])/, "$2$1").replace(/^~/, "!")),
    ...object.handovers.map(
      ({ path, from, to }) => `# owner ${from.join(" and ")} → ${to.join(" and ")}: ${path}`,
    ),
  ];
  const shown = new Budget(MAX_DIFF_BYTES).take(lines);
  const cut = lines.length - shown.length;
  const remark = cut > 0 ? ` (${counted(cut, "line")} left out)` : "";
  return foldedDiff(`${fateOf(object)} ${codeElement(nameInPlan(object))}${remark}`, shown);
}

function leftOut(counts: readonly [count: number, noun: string, suffix: string][]): string[] {
  const parts = counts.flatMap(([count, noun, suffix]) =>
    count > 0 ? counted(count, noun) + suffix : [],
  );
  if (parts.length === 0) return [];
  return [`**Left out to fit a comment:** ${parts.join(", ")}. \`-o html\` has everything.`];
}
