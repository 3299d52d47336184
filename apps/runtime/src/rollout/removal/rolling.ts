import type { Cluster, KubeObject } from "@slipway/client";
import type { Clock } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { inParallel } from "../../pool/in-parallel.js";
import { readinessOf } from "../../readiness/readiness.js";
import { count } from "../../readiness/verdict.js";
import { callsAbout, type Journal } from "../journal.js";
import { CLAIM, type Item, type Member, runsToCompletion } from "../objects/member.js";
import { podLabelsOf } from "../objects/pods.js";
import type { Catalog } from "../target/catalog.js";

/** What a Pod may need in order to start again. */
const USED_BY_PODS = new Set(["ConfigMap", "Secret", "ServiceAccount", CLAIM]);

/** The status fields that count a workload's Pods, and those among them that have its present template. */
const COUNTERS = [
  ["replicas", "updatedReplicas"],
  ["currentNumberScheduled", "updatedNumberScheduled"],
] as const;

type Context = Readonly<{
  cluster: Cluster;
  catalog: Catalog;
  clock: Clock;
  journal: Journal;
  signal: AbortSignal;
}>;

/** A plan's workloads as the apply would leave them, and whether it would wait for them. */
export type Foresight = Readonly<{ objects: ReadonlyMap<Item, KubeObject>; waits: boolean }>;

/**
 * Gives a function that says why a stale object must stay for now. What old Pods name cannot be seen
 * without the right to list them, so whatever they could name stays.
 */
export async function usedByOldPods(
  stale: readonly Member[],
  items: readonly Item[],
  foresight: Foresight | undefined,
  context: Context,
) {
  const namespaces = new Set(
    stale.filter(({ type }) => USED_BY_PODS.has(type)).map(({ ref }) => ref.namespace),
  );
  const workloads = items.filter(
    (it) => namespaces.has(it.ref.namespace) && podLabelsOf(it) && !runsToCompletion(it),
  );
  async function stateOf(item: Item): Promise<KubeObject | undefined> {
    if (foresight) {
      return foresight.waits && !isHeldBack(item.object) ? undefined : foresight.objects.get(item);
    }
    const resource = context.catalog.find(item.ref.apiVersion, item.ref.kind);
    return resource && context.cluster.get(resource, item.ref, callsAbout(item, context));
  }
  const rolling = await inParallel(workloads, async (item) => {
    const state = await stateOf(item);
    return state && isRolling(item, state, context.clock.now())
      ? [[item.ref.namespace, item.title] as const]
      : [];
  });
  const titles = new Map(rolling.flat());
  return ({ type, ref }: Member): string | undefined => {
    const title = USED_BY_PODS.has(type) && titles.get(ref.namespace);
    return title
      ? `old Pods of ${title} may still use it. A later --prune will delete it`
      : undefined;
  };
}

function isRolling(item: Item, live: KubeObject, now: number): boolean {
  // One that has never changed has no old Pods.
  if (live.metadata.generation === 1) return false;
  if (readinessOf(live, { now, isPrerequisite: false, rule: item.readiness }).state !== "ready") {
    return true;
  }
  return (
    isHeldBack(live) && COUNTERS.some(([all, updated]) => count(live, updated) < count(live, all))
  );
}

/** Whether its spec stops a change from reaching every Pod, so that it can be ready with old ones. */
function isHeldBack(workload: KubeObject): boolean {
  const strategy = valueAt(workload, "spec", "updateStrategy");
  return (
    valueAt(workload, "spec", "paused") === true ||
    valueAt(strategy, "type") === "OnDelete" ||
    Number(valueAt(strategy, "rollingUpdate", "partition")) > 0
  );
}
