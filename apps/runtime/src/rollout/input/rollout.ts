import type { Manifest } from "../../manifests/manifest.js";
import type { Run } from "../run.js";
import { annotationPath, hookKey } from "./annotations.js";
import { itemsOf } from "./items.js";
import { type Item, placeOf } from "./member.js";
import { applyOrder, type Order } from "./order.js";

/** The input, checked and in order. */
export type Rollout = Order<Item> & Readonly<{ items: readonly Item[] }>;

/** Rejects with a `ManifestError`. It writes nothing. */
export async function prepareRollout(manifests: readonly Manifest[], run: Run): Promise<Rollout> {
  const items = await itemsOf(manifests, run);
  const order = applyOrder(items);
  for (const item of items) {
    const key = hookKey(item.object);
    if (!key) continue;
    const place = placeOf(item, annotationPath(key));
    run.warn(`${place}: ${key} is ignored: ${item.title} is applied like any other object`);
  }
  return { items, ...order };
}
