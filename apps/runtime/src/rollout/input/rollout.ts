import type { CallOptions, Cluster } from "@slipway/client";
import { Namespace } from "@slipway/client/kinds";
import type { Manifest } from "../../manifests/manifest.js";
import { type HookItem, type Item, isHook, memberOf } from "../objects/member.js";
import { applyOrder, type Order } from "../order/order.js";
import { unlessDenied } from "../target/schema-sources.js";
import { type InputContext, type InputOptions, itemsOf } from "./items.js";

/** The input, checked. `items` are the ordinary objects, and the order is theirs. */
export type Rollout = Order<Item> &
  Readonly<{ items: readonly Item[]; hooks: readonly HookItem[] }>;

type RolloutInput = InputOptions &
  Readonly<{
    /** Namespaces to create if they are absent, without making them part of the rollout. */
    namespacesToCreate: readonly string[];
  }>;

/** Rejects with a `ManifestError`. It writes nothing. */
export async function prepareRollout(
  manifests: readonly Manifest[],
  options: RolloutInput,
  context: InputContext & Readonly<{ cluster: Cluster; signal: AbortSignal }>,
): Promise<Rollout> {
  const all = await itemsOf(manifests, options, context);
  const hooks = all.filter(isHook);
  const items = all.filter((item) => !item.hook);
  for (const name of new Set(options.namespacesToCreate)) {
    const namespace = unmanagedNamespace(name);
    if (items.some(({ id }) => id === namespace.id)) continue;
    if (await isAbsent(namespace, context.cluster, { signal: context.signal })) {
      items.unshift(namespace);
    }
  }
  return { items, hooks, ...applyOrder(items, new Set(hooks.map(({ id }) => id))) };
}

/** One who may not read a Namespace could not create it either, so for them it counts as there. */
function isAbsent(
  { ref }: Item,
  cluster: Cluster,
  calls: CallOptions,
): Promise<boolean | undefined> {
  return cluster
    .get(Namespace, ref, calls)
    .then((live) => !live || live.metadata.deletionTimestamp !== undefined, unlessDenied);
}

function unmanagedNamespace(name: string): Item {
  const object = { apiVersion: "v1", kind: Namespace.kind, metadata: { name } };
  const manifest = { object, file: "--create-namespace", line: 1, lineOf: () => 1 };
  return {
    ...memberOf(object, Namespace),
    manifest,
    isCreateOnly: true,
    isUnmanaged: true,
    yields: [],
  };
}
