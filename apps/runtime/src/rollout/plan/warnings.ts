import { formatSelector } from "@slipway/bimultimap";
import type { Cluster } from "@slipway/client";
import { memoize } from "../../conventions/memoize.js";
import type { Rollout } from "../input/rollout.js";
import type { Journal } from "../journal.js";
import { idOf, type Member, memberOf, parseId, placeOf } from "../objects/member.js";
import { podLabelsOf, podSelectorOf, referencesOf, selectAmong } from "../objects/pods.js";
import type { Catalog } from "../target/catalog.js";
import { unlessDenied } from "../target/schema-sources.js";

const POD_SOURCES = [
  ["", "Pod"],
  ["apps", "Deployment"],
  ["apps", "StatefulSet"],
  ["apps", "DaemonSet"],
  ["batch", "Job"],
  ["batch", "CronJob"],
] as const;

/** A cluster puts these in every namespace. */
const ALWAYS_THERE = new Set(["ServiceAccount/default", "ConfigMap/kube-root-ca.crt"]);

type Context = Readonly<{
  cluster: Cluster;
  catalog: Catalog;
  journal: Journal;
  signal: AbortSignal;
}>;

/** Warns of selectors that select nothing and references to nothing, unless the target hides it. */
export async function warnOfLooseEnds(
  { items, hooks }: Pick<Rollout, "items" | "hooks">,
  context: Context,
): Promise<void> {
  const all = [...items, ...hooks];
  const deleted = context.journal.results.filter(({ outcome }) => outcome === "deleted");
  const ids = {
    planned: new Set(all.map(({ id }) => id)),
    pruned: new Set(deleted.map(({ id }) => id)),
  };
  await warnOfEmptySelectors(items, all, ids, context);
  await warnOfMissingReferences(items, ids, context);
}

type Ids = Readonly<Record<"planned" | "pruned", ReadonlySet<string>>>;

async function warnOfEmptySelectors(
  items: readonly Member[],
  podSources: readonly Member[],
  { planned, pruned }: Ids,
  context: Context,
): Promise<void> {
  const selectPlanned = selectAmong(podSources, podLabelsOf);
  const selectLive = memoize(Infinity, async (namespace) => {
    const live = await livePodSources(namespace, context);
    const untouched = live?.filter(({ id }) => !planned.has(id) && !pruned.has(id));
    return untouched && selectAmong(untouched, podLabelsOf);
  });
  for (const item of items) {
    const { namespace } = item.ref;
    const selector = podSelectorOf(item);
    if (!selector || selectPlanned(selector, namespace).length > 0) continue;
    const select = await selectLive(namespace);
    if (!select || select(selector, namespace).length > 0) continue;
    const labels = formatSelector(selector);
    context.journal.warn(
      `${placeOf(item)}: ${item.title} selects nothing: no planned or live Pod has ${labels}`,
    );
  }
}

async function warnOfMissingReferences(
  items: readonly Member[],
  { planned, pruned }: Ids,
  { cluster, catalog, journal, signal }: Context,
): Promise<void> {
  /** Each object is read once. One that cannot be read does not count as missing. */
  const isMissing = memoize(Infinity, async (id) => {
    const { kind, namespace, name } = parseId(id);
    const resource = catalog.find("v1", kind);
    if (!resource) return false;
    return cluster.get(resource, { namespace, name }, { signal }).then(
      (live) => !live || pruned.has(id),
      () => false,
    );
  });
  const uses = items.flatMap((item) =>
    referencesOf(item).flatMap(({ kind, name, isOptional }) => {
      const id = idOf({ group: "", kind, namespace: item.ref.namespace, name });
      if (isOptional || planned.has(id) || ALWAYS_THERE.has(`${kind}/${name}`)) return [];
      return { item, id, text: `the ${kind} ${name}`, missing: isMissing(id) };
    }),
  );
  for (const { item, id, text, missing } of uses) {
    const fate = pruned.has(id) ? "would be pruned" : "is neither planned nor live";
    if (await missing) journal.warn(`${placeOf(item)}: ${item.title} uses ${text}, which ${fate}`);
  }
}

/** Undefined if some of them may not be listed. */
async function livePodSources(namespace: string, context: Context): Promise<Member[] | undefined> {
  const lists = POD_SOURCES.map(async ([group, kind]) => {
    const resource = context.catalog.findPreferred(group, kind);
    if (!resource) return [];
    const { items } = await context.cluster.list(resource, { namespace, signal: context.signal });
    return items.map((object) => memberOf(object, resource));
  });
  return Promise.all(lists).then((members) => members.flat(), unlessDenied);
}
