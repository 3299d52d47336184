import type { JsonObject, JsonValue } from "@slipway/core";
import {
  NO_NODES,
  type Node,
  type Nodes,
  newNode,
  sortAndJoin,
  sortNodes,
} from "../fields/nodes.js";
import type { ListShape, MapShape, Type } from "../schema/type.js";
import { hasEntries, type ItemId, itemElement, itemId } from "./containers.js";

/** A list of up to this many items fits in the processor's cache, and is quick to sort as it is. */
const LONG_LIST = 500;

/** The paths inside a value that a manager would own by applying it. */
export function toNodes(value: JsonValue, type: Type): Nodes {
  if (typeof value !== "object" || value === null) return NO_NODES;
  if (Array.isArray(value))
    return type.list?.atomic === false ? ofList(value, type.list) : NO_NODES;
  return type.map?.atomic === false ? ofMap(value, type.map) : NO_NODES;
}

function ofMap(map: JsonObject, shape: MapShape): Nodes {
  const nodes: Node[] = [];
  for (const name in map) {
    const value = map[name] as JsonValue;
    if (typeof value !== "object" || value === null) {
      nodes.push(newNode(name, true, NO_NODES));
      continue;
    }
    const declared = shape.fields.get(name);
    const children = toNodes(value, declared ?? shape.entry);
    // An entry is always owned itself. A declared field is only if it has no parts to own instead.
    const member = declared === undefined || (children.length === 0 && isLeaf(value, declared));
    if (member || children.length > 0) nodes.push(newNode(name, member, children));
  }
  return sortNodes(nodes);
}

/** An empty map is a leaf, but an empty associative list is not: applying one owns nothing. */
function isLeaf(value: JsonObject | JsonValue[], type: Type): boolean {
  if (!Array.isArray(value)) return type.map?.atomic !== false || !hasEntries(value);
  return type.list?.atomic !== false;
}

function ofList(list: JsonValue[], shape: ListShape): Nodes {
  const nodes: Node[] = [];
  const isLong = list.length > LONG_LIST;
  for (const item of isLong ? roughlySorted(list, shape) : list) {
    const children = toNodes(item, shape.item);
    // A copy has no spare capacity, which the collector would have to move for each item.
    nodes.push(newNode(itemElement(shape, item), true, isLong ? children.slice() : children));
  }
  return sortAndJoin(nodes, asOneAtom);
}

/**
 * Sorting many nodes is slow, as each comparison follows pointers all over the heap. Sorting by
 * id first is cheap and nearly always gives the final order, which leaves only a check of it.
 */
function roughlySorted(list: JsonValue[], shape: ListShape): JsonValue[] {
  const ids = list.map((item) => itemId(shape, item) ?? "");
  const indexes = [...ids.keys()].sort((a, b) =>
    (ids[a] as ItemId) < (ids[b] as ItemId) ? -1 : 1,
  );
  return indexes.map((index) => list[index] as JsonValue);
}

/** Items that share a key are owned as one, with nothing below. */
function asOneAtom(group: Nodes): Node {
  return newNode((group[0] as Node).element, true, NO_NODES);
}
