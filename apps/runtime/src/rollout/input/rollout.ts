import type { Manifest } from "../../manifests/manifest.js";
import { annotationPath, hookKey } from "../objects/annotations.js";
import { type Item, placeOf } from "../objects/member.js";
import { applyOrder, type Order } from "../order/order.js";
import type { Run } from "../run.js";
import { itemsOf } from "./items.js";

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
    run.journal.warn(`${place}: ${key} is ignored: ${item.title} is applied like any other object`);
  }
  return { items, ...order };
}
