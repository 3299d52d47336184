// What must be known of the target before the first hook runs. Nothing here is stored.

import type { KubeObject } from "@slipway/client";
import { inParallel } from "../../pool/in-parallel.js";
import { readinessOf } from "../../readiness/readiness.js";
import type { Item } from "../objects/member.js";
import type { Catalog } from "../target/catalog.js";
import { LiveReader, type ReadContext } from "../target/live-reader.js";
import { reasonToSpare } from "../traits/sparing.js";
import { converge } from "../write/converge.js";
import type { WriteContext, WritePolicy } from "../write/step.js";

type Context = ReadContext & WriteContext & Readonly<{ catalog: Catalog }>;

/** Whether any of the objects is there, other than those that a delete would have kept. */
export function anyExists(items: readonly Item[], context: Context): Promise<boolean> {
  const deletable = items.filter(
    (item) => !item.isUnmanaged && !reasonToSpare(item, item.object, false),
  );
  const reader = new LiveReader(deletable, context);
  return some(deletable, async (item) => {
    const resource = context.catalog.findInAnyVersion(item.ref);
    // One that cannot be read fails in its own turn.
    const live = resource && (await reader.read(resource, item.ref).catch(() => undefined));
    return (
      live !== undefined && !live.metadata.deletionTimestamp && !reasonToSpare(item, live, false)
    );
  });
}

/** Whether applying these objects would do anything but leave them as they are. */
export function wouldChange(
  items: readonly Item[],
  policy: WritePolicy,
  context: Context,
): Promise<boolean> {
  const reader = new LiveReader(items, context);
  const hasFailed = (live: KubeObject) =>
    readinessOf(live, { now: context.clock.now(), isPrerequisite: true }).state === "failed";

  async function differs(item: Item): Promise<boolean> {
    if (item.lacksValues) return false;
    const { resource } = item;
    const live = resource && (await reader.read(resource, item.ref));
    if (!resource || !live || (item.hook && hasFailed(live))) return true;
    // A hook is compared as any other object is, since as a hook it would be created anew.
    const { verdict } = await converge(
      { item: { ...item, hook: undefined }, resource, mode: "dry-run", policy, context },
      live,
    );
    return verdict.outcome !== "unchanged";
  }
  return some(items, (item) => differs(item).catch(() => true));
}

/** Begins no further test once one has held. */
async function some(
  items: readonly Item[],
  test: (item: Item) => Promise<boolean>,
): Promise<boolean> {
  let isFound = false;
  await inParallel(items, async (item) => {
    if (!isFound && (await test(item))) isFound = true;
  });
  return isFound;
}
