// Plays a plan's writes on a copy of the target that has controllers, a scheduler and Nodes.
import type { KubeObject } from "@slipway/client";
import { StorageClass } from "@slipway/client/kinds";
import { CLAIM, failure, type Item } from "../../objects/member.js";
import { accountOf } from "../../objects/pod-template.js";
import type { Verdict } from "../../report.js";
import type { Source } from "../admission-objects.js";
import type { RehearsalCluster } from "../scratch-cluster.js";
import { copyOf } from "./copy.js";
import { isCronJob } from "./cron-jobs.js";
import { isWorkload, Player, type Script } from "./player.js";
import { type Reading, readTarget } from "./read-target.js";
import { doubtAbout, gapsIn } from "./unchecked.js";

/** Time for the copied workloads to make any Pods that were not copied with them. */
const WARM_UP_MS = 60_000;

export type RehearsalOptions = Readonly<{
  open(): Promise<RehearsalCluster>;
  /** The kinds of which the target may well have more than it shows. */
  unknownKinds?: readonly string[];
}>;

export type Rehearsed = Readonly<{
  failures: ReadonlyMap<Item, Verdict>;
  /** What it could not judge, in phrases. */
  unchecked: readonly string[];
}>;

export async function rehearse(
  script: Script,
  target: Source,
  options: RehearsalOptions,
): Promise<Rehearsed> {
  const items = script.stages.flatMap((stage) => [...stage]);
  const placed = items.filter((item) => isWorkload(item) || isCronJob(item) || item.type === CLAIM);
  if (placed.length === 0) return { failures: new Map(), unchecked: [] };
  const namespaces = [...new Set(placed.map(({ ref }) => ref.namespace))];
  const input = items.map(({ object }) => object);
  const reading = await readTarget(target, namespaces, input);
  const has = (kind: string) => reading.objects.some((it) => it.kind === kind);
  const hasNodes = has("Node") || input.some(({ kind }) => kind === "Node");
  const unknown = new Set([...reading.unread.keys(), ...(options.unknownKinds ?? [])]);
  if (!has(StorageClass.kind)) unknown.add(StorageClass.kind);

  const cronJobs = items.filter(isCronJob);
  const rehearsal = await options.open();
  const player = new Player(rehearsal, script, target, [...reading.objects, ...input]);
  try {
    const workloads = items
      .filter(isWorkload)
      .flatMap((item) => script.predictions.get(item)?.before ?? []);
    const names = new Set(cronJobs.map(({ ref }) => `${ref.namespace}/${ref.name}`));
    const copy = copyOf(reading.objects, { workloads, cronJobs: names, namespaces, hasNodes });
    if (!unknown.has(StorageClass.kind)) await removeClasses(rehearsal);
    for (const batch of [standInAccounts(items, reading), ...copy.batches])
      await rehearsal.seed(batch);
    await rehearsal.start({ hasNodes });
    await rehearsal.advance(WARM_UP_MS, target.signal);
    // Only now is it known how much of their usage comes from objects that are not here.
    await rehearsal.seed(copy.quotas);
    for (const graph of script.stages) await player.play(graph);
    for (const item of cronJobs) await player.runOnce(item);
  } finally {
    await rehearsal.close();
  }

  const failures = new Map<Item, Verdict>();
  const unchecked = gapsIn(reading, items, hasNodes);
  for (const [item, cause] of player.causes) {
    const doubt = doubtAbout(item, cause, unknown);
    const hope = isCronJob(item) ? "runs its Jobs" : "gets ready";
    const fate = isCronJob(item) ? "its Jobs would never finish" : "it would never be ready";
    if (doubt) unchecked.push(`whether ${item.title} ${hope}: ${doubt}`);
    else failures.set(item, failure(item, [], `${fate}: ${cause}`));
  }
  return { failures, unchecked };
}

/** A new cluster has a default class, which the target may lack. */
async function removeClasses({ cluster }: RehearsalCluster): Promise<void> {
  const { items } = await cluster.list(StorageClass);
  for (const { metadata } of items) await cluster.delete(StorageClass, metadata.name);
}

/** A Pod is refused for a missing account before anything else is looked at. */
function standInAccounts(items: readonly Item[], { unread }: Reading): KubeObject[] {
  return items.flatMap((item) => {
    const name = accountOf(item);
    const { namespace } = item.ref;
    if (!name || !unread.get("ServiceAccount")?.includes(namespace)) return [];
    return { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } };
  });
}
