import type { DependencyGraph } from "@slipway/dep-tree";
import { inParallel } from "../../cluster/in-parallel.js";
import { callsAbout } from "../journal.js";
import type { Item } from "../objects/member.js";
import type { Verdict } from "../report.js";
import type { Run } from "../run.js";
import { isBuiltin } from "../target/schema-sources.js";
import { faultsIn, malformed, mayBeMalformed } from "../walk/explain.js";

/**
 * Finds unknown fields and wrong types, before the first write, in the objects whose turn may be
 * minutes away. The others hear from the target at once anyway.
 */
export async function precheck(graph: DependencyGraph<Item>, run: Run) {
  const late = new Set([...graph.groups()].slice(1).flatMap(({ keys }) => keys));
  for (const { dependent, until } of graph.edges()) if (until === "ready") late.add(dependent);
  const doomed = new Map<Item, Verdict>();

  async function check(item: Item): Promise<void> {
    const { resource, object } = item;
    // The schema of a custom kind may be about to change.
    if (!resource || !isBuiltin(resource)) return;
    const faults = await faultsIn(item, run);
    if (faults.length === 0) return;
    // A newer cluster may know the field, so the target has the last word.
    const options = { ...callsAbout(item, run), fieldManager: run.manager, dryRun: true };
    const isRefused = await run.cluster
      .apply(resource, object, options)
      .then(() => false, mayBeMalformed);
    if (isRefused) doomed.set(item, malformed(item, faults));
  }

  await inParallel([...late], check);
  return doomed;
}
