// What the terminal and the page both say of a pool.
import type { UnguardedPods } from "../api/kinds.js";
import type { Measure, TeamSummary } from "./data.js";

const MAX_SHOWN_PODS = 10;

export const TEAM_COLUMNS = ["Team", "Resource", "Now", "Peak", "Average"];

/** One row for each resource of each team, under `TEAM_COLUMNS`. */
export function teamRows(teams: readonly TeamSummary[]): string[][] {
  return teams.flatMap(({ namespaces, window, resources }) =>
    resources.map(({ resource, now, peak, peakLimit, average, averageLimit }) => [
      namespaces.join(", "),
      resource,
      now.text,
      against(peak, peakLimit),
      average ? `${against(average, averageLimit)} over ${window}` : "",
    ]),
  );
}

function against(use: Measure, limit: Measure | undefined): string {
  return limit ? `${use.text} of ${limit.text}` : use.text;
}

export function describeUnguarded({ count, resources, names }: UnguardedPods): string {
  const amounts = Object.entries(resources).map(([name, amount]) => `${name}=${amount}`);
  const shown = names.slice(0, MAX_SHOWN_PODS);
  const more = count > shown.length ? ` and ${count - shown.length} more` : "";
  const subject = `Pods that belong to no Job hold ${amounts.join(" ")}`;
  return `${subject}, and cannot be suspended: ${shown.join(", ")}${more}.`;
}
