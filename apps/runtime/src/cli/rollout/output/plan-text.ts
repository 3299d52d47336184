import { groupBy } from "../../../conventions/group-by.js";
import { someOf } from "../../../conventions/text.js";
import { attentionAmong, isWritten } from "../../../report/plan/attention.js";
import {
  type Handover,
  headingsOf,
  type Plan,
  type PlannedObject,
  reviewedObjects,
} from "../../../rollout/plan/plan-data.js";
import { titleOf } from "../../../rollout/report.js";
import { changeLines } from "./change-text.js";
import {
  CONFLICT_ADVICE,
  type Colors,
  describeConflict,
  inline,
  placePrefix,
  resultLine,
} from "./format.js";
import { attentionBlock, tallyLine } from "./plan-summary.js";

const MAX_NAMED = 3;

/** A plan for a terminal: hooks, groups and the prune in their order, each object with its diff. */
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

  // A Namespace that hooks need goes before them, so a group can appear twice.
  const sections: [heading: string, objects: string[][]][] = [];
  const headingOf = headingsOf(plan);
  const reviewed = reviewedObjects(plan);
  for (const object of reviewed) {
    const heading = headingOf(object);
    const mark = object.predicted ? colors.dim(" (predicted)") : "";
    const details = detailsOf(
      object,
      object.hook ? undefined : prerequisites.get(object.id),
      plan.fieldManager,
      colors,
    );
    const tints = object.atRisk ? { ...colors, green: colors.red } : colors;
    const lines = [resultLine(object, tints) + mark, ...details.map((line) => `    ${line}`)];
    if (sections.at(-1)?.[0] !== heading) sections.push([heading, []]);
    sections.at(-1)?.[1].push(lines.map((line) => `  ${line}`));
  }

  const blocks = sections.map(([heading, objects]) =>
    [colors.bold(heading), ...objects.flat()].join("\n"),
  );
  // In a terminal, it is the end that stays in view.
  blocks.push(...attentionBlock(attentionAmong(reviewed), colors));
  if (plan.objects.some(({ outcome }) => outcome === "conflict")) blocks.push(CONFLICT_ADVICE);
  return [...blocks, tallyLine(plan, colors)].join("\n\n");
}

function detailsOf(
  object: PlannedObject,
  after: string[] | undefined,
  manager: string,
  colors: Colors,
) {
  const { outcome, intended, message = "", conflicts = [] } = object;
  const place = inline(placePrefix(object));
  return [
    ...(intended ? [colors.yellow(`once nothing blocks it: ${intended}`)] : []),
    ...(outcome === "failed" ? [colors.red(`! ${place}${inline(message)}`)] : []),
    ...conflicts.map((conflict) => colors.magenta(`! ${place}${describeConflict(conflict)}`)),
    ...(after && isWritten(object)
      ? [colors.dim(inline(`after ${someOf(after, MAX_NAMED)}`))]
      : []),
    ...object.changes.flatMap((change) => changeLines(change, manager, colors)),
    ...handoverLines(object.handovers).map((line) => colors.cyan(inline(line))),
    ...object.notes.map((text) => colors.cyan(inline(`note: ${text}`))),
  ];
}

/** One line for each pair of old and new owners. */
function handoverLines(handovers: readonly Handover[]): string[] {
  const byMove = groupBy(
    handovers,
    ({ from, to }) => `${from.join(" and ")} → ${to.join(" and ")}`,
  );
  return [...byMove].map(([move, fields]) => {
    const paths = fields.map(({ path }) => path);
    return `owner ${move}: ${someOf(paths, MAX_NAMED)}`;
  });
}
