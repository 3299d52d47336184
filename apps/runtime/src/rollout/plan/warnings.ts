import { formatSelector } from "@slipway/bimultimap";
import type { Cluster } from "@slipway/client";
import { memoize } from "../../conventions/memoize.js";
import type { Rollout } from "../input/rollout.js";
import type { Journal } from "../journal.js";
import { idOf, type Member, memberOf, placeOf } from "../objects/member.js";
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
  const pruned = context.journal.results
    .filter(({ outcome }) => outcome === "deleted")
    .map(({ id }) => id);
  const [planned, gone] = [new Set([...items, ...hooks].map(({ id }) => id)), new Set(pruned)];
  const isSuperseded = (id: string) => planned.has(id) || gone.has(id);
  const selectPlanned = selectAmong([...items, ...hooks], podLabelsOf);
  const selectLive = memoize(Number.POSITIVE_INFINITY, async (namespace) => {
    const members = await livePodSources(namespace, context);
    return (
      members &&
      selectAmong(
        members.filter(({ id }) => !isSuperseded(id)),
        podLabelsOf,
      )
    );
  });

  for (const item of items) {
    const { namespace } = item.ref;
    const selector = podSelectorOf(item);
    if (!selector || selectPlanned(selector, namespace).length > 0) continue;
    if ((await selectLive(namespace))?.(selector, namespace).length !== 0) continue;
    const labels = formatSelector(selector);
    context.journal.warn(
      `${placeOf(item)}: ${item.title} selects nothing: no planned or live Pod has ${labels}`,
    );
  }

  const missing = new Map<string, Promise<boolean>>();
  const uses = items.flatMap((item) =>
    referencesOf(item).flatMap(({ kind, name, isOptional }) => {
      const address = { namespace: item.ref.namespace, name };
      const id = idOf({ group: "", kind, ...address });
      const resource = context.catalog.find("v1", kind);
      if (isOptional || planned.has(id) || ALWAYS_THERE.has(`${kind}/${name}`) || !resource)
        return [];
      if (!missing.has(id)) {
        const read = context.cluster.get(resource, address, { signal: context.signal });
        missing.set(
          id,
          read.then(
            (live) => !live || gone.has(id),
            () => false,
          ),
        );
      }
      return { item, id, text: `the ${kind} ${name}` };
    }),
  );
  for (const { item, id, text } of uses) {
    const fate = gone.has(id) ? "would be pruned" : "is neither planned nor live";
    if (await missing.get(id))
      context.journal.warn(`${placeOf(item)}: ${item.title} uses ${text}, which ${fate}`);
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
