import { getOwn, type JsonValue } from "@slipway/core";
import type { Path } from "../fields/path.js";
import { fieldType, type ListShape, shapeOf, type Type } from "../schema/type.js";
import { asList, asMap, type ItemId, itemElement, itemId } from "./containers.js";

/** A list, and the keys of its items on each side. */
export type Reordering = Readonly<{ elements: Path; before: JsonValue[]; after: JsonValue[] }>;

/**
 * The keyed lists and sets in which items that are on both sides changed places. Ownership
 * disregards that, but the order of `env` or `initContainers` decides what a Pod does.
 */
export function findReorderings(
  before: JsonValue | undefined,
  after: JsonValue,
  type: Type,
  elements: Path = [],
): Reordering[] {
  const shape = shapeOf(type, after);
  if (before === undefined || before === after || shape === undefined || shape.atomic) return [];
  if (shape.kind === "list") return inList(asList(before), asList(after), shape, elements);
  return Object.entries(asMap(after)).flatMap(([name, value]) => {
    const previous = getOwn(asMap(before), name);
    return findReorderings(previous, value, fieldType(shape, name), [...elements, name]);
  });
}

function inList(
  before: JsonValue[],
  after: JsonValue[],
  shape: ListShape,
  elements: Path,
): Reordering[] {
  const oldItems = groupById(before, shape);
  const newItems = groupById(after, shape);
  const oldOrder = [...oldItems.keys()].filter((id) => newItems.has(id));
  const newOrder = [...newItems.keys()].filter((id) => oldItems.has(id));

  const inside = [...newItems].flatMap(([id, [item = null, ...repeats]]) => {
    const previous = oldItems.get(id);
    // Items that share a key are compared as one atom, so what is inside them is reported already.
    if (previous?.length !== 1 || repeats.length > 0) return [];
    return findReorderings(previous[0], item, shape.item, [...elements, itemElement(shape, item)]);
  });
  if (oldOrder.every((id, index) => id === newOrder[index])) return inside;
  const keysOf = (list: JsonValue[]): JsonValue[] => list.map((item) => keyOf(item, shape));
  return [{ elements, before: keysOf(before), after: keysOf(after) }, ...inside];
}

function groupById(list: JsonValue[], shape: ListShape): Map<ItemId | undefined, JsonValue[]> {
  const groups = new Map<ItemId | undefined, JsonValue[]>();
  for (const item of list) {
    const id = itemId(shape, item);
    const group = groups.get(id);
    if (group) group.push(item);
    else groups.set(id, [item]);
  }
  return groups;
}

/** An item of a set is its own key. */
function keyOf(item: JsonValue, shape: ListShape): JsonValue {
  const element = itemElement(shape, item);
  if (typeof element !== "object" || !("key" in element)) return item;
  return Object.fromEntries(element.key.map(({ name, value }) => [name, value]));
}
