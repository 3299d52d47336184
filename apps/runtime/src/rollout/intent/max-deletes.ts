import { SlipwayError } from "@slipway/core";
import { someOf } from "../../conventions/text.js";
import type { CandidateContext } from "../removal/candidates.js";
import { foreseePrune, type Pruning } from "../removal/prune.js";

const MAX_NAMED_DELETIONS = 10;

/** Why the run must not begin, if its prune would go beyond `--max-deletes`. */
export async function objectionTo(
  pruning: Pruning | undefined,
  maxDeletes: number | undefined,
  context: CandidateContext,
): Promise<Error | undefined> {
  if (!pruning || maxDeletes === undefined) return undefined;
  const doomed = await foreseePrune(pruning, context);
  if (doomed.length <= maxDeletes) return undefined;
  const titles = doomed.map(({ title }) => title);
  const list = someOf(titles, MAX_NAMED_DELETIONS);
  const excess = `The prune would delete ${doomed.length}, and --max-deletes allows ${maxDeletes}: ${list}`;
  return new SlipwayError(
    "TOO_MANY_DELETES",
    `${excess}. Nothing was written. Check the input, or raise the limit.`,
  );
}
