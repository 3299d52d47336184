import { Journal } from "../journal.js";
import type { Item } from "../objects/member.js";
import type { Settings } from "../options.js";
import type { CandidateContext } from "../removal/candidates.js";
import { type Pruning, prune } from "../removal/prune.js";
import type { RemovalContext } from "../removal/remove.js";
import type { ObjectResult } from "../report.js";
import type { Converged } from "../write/step.js";
import type { PlannedObject } from "./plan-data.js";

/** What a prune that a failure has stopped would otherwise do. */
export async function foreseeUnpruned(
  pruning: Pruning,
  predictions: ReadonlyMap<Item, Converged>,
  context: CandidateContext & RemovalContext & Readonly<{ settings: Pick<Settings, "wait"> }>,
): Promise<PlannedObject[]> {
  const reported = new Set(context.journal.results.map(({ id }) => id));
  const uids = new Set([...predictions.values()].map(({ before }) => before?.metadata.uid));
  const objects = new Map(
    [...predictions].map(([item, { after, config }]) => [item, after ?? config]),
  );
  const foresight = { objects, waits: context.settings.wait === "all" };
  const journal = new Journal();
  const unhindered = { ...pruning, uids, sparesOldPods: true, foresight };
  await prune(unhindered, { dryRun: true }, { ...context, journal });
  // The failure may have been the prune's own, and then its objects have their results.
  return journal.results
    .filter(({ id }) => !reported.has(id))
    .sort((a, b) => a.id.localeCompare(b.id))
    .map(asUnpruned);
}

/** A result of a prune that does not take place. */
export function asUnpruned({ outcome, message, ...result }: ObjectResult): PlannedObject {
  return {
    ...result,
    outcome: "blocked",
    intended: outcome,
    message: "nothing is pruned while an object fails",
    changes: [],
    handovers: [],
    notes: message ? [message] : [],
  };
}
