import type { Handover, Plan, PlannedObject } from "../../rollout/plan/plan-data.js";
import { titleOf } from "../../rollout/report.js";
import { changeLines } from "./change-text.js";
import {
  CONFLICT_ADVICE,
  type Colors,
  describeConflict,
  inline,
  placePrefix,
  resultLine,
  tally,
} from "./format.js";

/** The reader has the manifest of a new object, so a glimpse of each field will do. */
const MAX_LINES = { created: 12, other: 400 };
const MAX_NAMED = 3;

/** A plan for a terminal: the groups in order, each object with its diff, and then what is pruned. */
export function formatPlan(plan: Plan, colors: Colors): string {
  const byId = new Map(plan.objects.map((object) => [object.id, object]));
  const prerequisites = new Map<string, string[]>();
  for (const { dependent, prerequisite, reason } of plan.order.edges) {
    const object = byId.get(prerequisite);
    // That a Namespace goes before its contents needs no saying.
    if (!object || reason === "namespace") continue;
    if (!prerequisites.has(dependent)) prerequisites.set(dependent, []);
    prerequisites.get(dependent)?.push(titleOf(object));
  }

  const sections = new Map<string, string[][]>();
  const applied = new Set(plan.order.groups.flatMap(({ ids }) => ids));
  for (const object of plan.objects) {
    const heading = applied.has(object.id) ? `Group ${object.group}` : "Pruned";
    const mark = object.predicted ? colors.dim(" (predicted)") : "";
    const details = detailsOf(object, prerequisites.get(object.id), plan.fieldManager, colors);
    const lines = [resultLine(object, colors) + mark, ...details.map((line) => `    ${line}`)];
    if (!sections.has(heading)) sections.set(heading, []);
    sections.get(heading)?.push(lines.map((line) => `  ${line}`));
  }

  const blocks = [...sections].map(([heading, objects]) =>
    [colors.bold(heading), ...objects.flat()].join("\n"),
  );
  if (plan.objects.some(({ outcome }) => outcome === "conflict")) blocks.push(CONFLICT_ADVICE);
  return [...blocks, `${colors.bold("Plan:")} ${tally(plan.objects, colors)}.`].join("\n\n");
}

function detailsOf(
  object: PlannedObject,
  after: string[] | undefined,
  manager: string,
  colors: Colors,
) {
  const { outcome, message = "", conflicts = [] } = object;
  const maxLines = outcome === "created" ? MAX_LINES.created : MAX_LINES.other;
  const place = inline(placePrefix(object));
  const isWritten = outcome === "created" || outcome === "changed";
  return [
    ...(outcome === "failed" ? [colors.red(`! ${place}${inline(message)}`)] : []),
    ...conflicts.map((conflict) => colors.magenta(`! ${place}${describeConflict(conflict)}`)),
    ...(after && isWritten ? [colors.dim(inline(`after ${some(after)}`))] : []),
    ...object.changes.flatMap((change) => changeLines(change, manager, maxLines, colors)),
    ...handoverLines(object.handovers).map((line) => colors.cyan(inline(line))),
    ...object.notes.map((text) => colors.cyan(inline(`note: ${text}`))),
  ];
}

/** One line for each pair of old and new owners. */
function handoverLines(handovers: readonly Handover[]): string[] {
  const paths = new Map<string, string[]>();
  for (const { path, from, to } of handovers) {
    const move = `${from.join(" and ")} → ${to.join(" and ")}`;
    if (!paths.has(move)) paths.set(move, []);
    paths.get(move)?.push(path);
  }
  return [...paths].map(([move, fields]) => `owner ${move}: ${some(fields)}`);
}

function some(names: readonly string[]): string {
  const rest = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + rest;
}
