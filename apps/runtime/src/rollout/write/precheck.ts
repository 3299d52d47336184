import type { Cluster } from "@slipway/client";
import { inParallel } from "../../pool/in-parallel.js";
import type { Agenda } from "../hooks/agenda.js";
import { callsAbout, type Journal } from "../journal.js";
import type { Item } from "../objects/member.js";
import type { Verdict } from "../report.js";
import { isBuiltin } from "../target/schema-sources.js";
import { type ExplainContext, malformed, mayBeMalformed } from "../walk/explain.js";

/** The objects whose turn may be minutes away. The others hear from the target at once. */
export function lateItems({ before, main, after }: Agenda): Item[] {
  const later = after.flatMap((stage) => [...stage]);
  if (before.length > 0) return [...[...before, main].flatMap((stage) => [...stage]), ...later];
  const late = new Set([...main.groups()].slice(1).flatMap(({ keys }) => keys));
  for (const { dependent, until } of main.edges()) if (until === "ready") late.add(dependent);
  return [...late, ...later];
}

/** Finds unknown fields and wrong types before the first write. */
export async function precheck(
  items: readonly Item[],
  fieldManager: string,
  context: ExplainContext & Readonly<{ cluster: Cluster; journal: Journal }>,
): Promise<Map<Item, Verdict>> {
  const doomed = new Map<Item, Verdict>();

  async function check(item: Item): Promise<void> {
    const { resource, object } = item;
    // The schema of a custom kind may be about to change.
    if (!resource || !isBuiltin(resource)) return;
    const faults = await context.merger.check(resource, object);
    if (faults.length === 0) return;
    // A newer cluster may know the field, so the target has the last word.
    const options = { ...callsAbout(item, context), fieldManager, dryRun: true };
    const isRefused = await context.cluster
      .apply(resource, object, options)
      .then(() => false, mayBeMalformed);
    if (isRefused) doomed.set(item, malformed(item, faults));
  }

  await inParallel(items, check);
  return doomed;
}
