import { getOwn, isJsonObject, type JsonValue } from "@slipway/core";

/** Gives equal strings for list items that are the same item. */
export type Identify = (item: JsonValue) => string;

/** Maps are the same item if they agree on the merge key; without one, if they are equal. */
export function identifier(mergeKey: string | undefined, onMissingKey: () => never): Identify {
  if (mergeKey === undefined) return (item) => JSON.stringify(item);
  return (item) => {
    const key = isJsonObject(item) ? getOwn(item, mergeKey) : undefined;
    return key === undefined ? onMissingKey() : JSON.stringify(key);
  };
}

/**
 * Puts the items that `wanted` names in its order. Each of the others goes before the first of
 * those that it came before in `live`, but never before one that is new.
 */
export function inOrder(
  items: JsonValue[],
  wanted: JsonValue[],
  live: JsonValue[],
  identify: Identify,
): JsonValue[] {
  const ranker = (order: JsonValue[]): ((item: JsonValue) => number) => {
    const ranks = new Map(order.map((item, index) => [identify(item), index] as const).reverse());
    return (item) => ranks.get(identify(item)) ?? -1;
  };
  const wantedRank = ranker(wanted);
  const liveRank = ranker(live);
  const named = items.filter((item) => wantedRank(item) >= 0);
  named.sort((a, b) => wantedRank(a) - wantedRank(b));
  const others = items.filter((item) => wantedRank(item) < 0);
  others.sort((a, b) => liveRank(a) - liveRank(b));

  const ordered: JsonValue[] = [];
  let next = 0;
  for (const item of named) {
    for (; next < others.length; next++) {
      const other = others[next] as JsonValue;
      if (liveRank(other) < 0 || liveRank(other) >= liveRank(item)) break;
      ordered.push(other);
    }
    ordered.push(item);
  }
  return ordered.concat(others.slice(next));
}
