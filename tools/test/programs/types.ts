// Only compiled, never run.
import type { V1Deployment, V1Pod } from "@kubernetes/client-node";
import { BiMultimap, formatKey, type Key, parseKey } from "@slipway/bimultimap";
import { hasCode, type JsonObject } from "@slipway/core";
import { WorkQueue, type WorkQueueOptions } from "@slipway/fifo";
import { Timeline } from "@slipway/rle-alloc";
import { apply, deducedSchemas, update } from "@slipway/smd-merge/kubernetes";

const options = { schemas: deducedSchemas, manager: "me" };

export function codes(error: unknown): unknown {
  if (hasCode(error, "NEGATIVE_AMOUNT")) return error.available;
  if (hasCode(error, "SELECTOR_SYNTAX")) return error.position;
  if (hasCode(error, "QUEUE_FULL")) return error.message;
  // @ts-expect-error: no such code.
  return hasCode(error, "QUEUE_FUL");
}

export function resultsKeepTheirType(
  live: V1Deployment | undefined,
  config: V1Deployment,
): unknown {
  // @ts-expect-error: no such field.
  return apply(live, config, options).spec?.replica;
}

export function literalsGiveJson(stored: JsonObject, other: ReturnType<typeof update>): JsonObject {
  let live = apply(undefined, { apiVersion: "v1", kind: "A", metadata: { name: "a" } }, options);
  live = apply(live, { apiVersion: "v1", kind: "A", data: { a: live.status ?? null } }, options);
  live = update(live, { ...live, data: {} }, options);
  live = apply(live, other, options);
  live = stored;
  return live;
}

export function wrongShapes(pod: V1Pod, shared: WorkQueueOptions): unknown {
  // @ts-expect-error: text is no object.
  apply(undefined, "kind: Pod", options);
  // @ts-expect-error: a Map is no amount.
  new Timeline().add({ start: 0, end: 1 }, new Map([["gpu", 1]]));
  // @ts-expect-error: text is no key.
  new BiMultimap().has("shop/web");
  new BiMultimap<V1Pod>().put(pod);
  new WorkQueue({ idOf: formatKey }).add(parseKey("shop/web"));
  const text: WorkQueue<string> = new WorkQueue(shared);
  const keys: Key[] = [...new BiMultimap()];
  return [text, keys];
}
