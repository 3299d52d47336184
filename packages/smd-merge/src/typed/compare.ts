import { getOwn, type JsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import { FieldSet } from "../fields/field-set.js";
import { NO_NODES, type Node, type Nodes, newNode, sortNodes } from "../fields/nodes.js";
import type { PathElement } from "../fields/path.js";
import {
  fieldType,
  type ListShape,
  type MapShape,
  type Shape,
  shapeOf,
  type Type,
} from "../schema/type.js";
import { asList, asMap, hasEntries, type ItemId, itemElement, itemId } from "./containers.js";
import type { Comparison } from "./typed-value.js";

const ADDED = 1;
const MODIFIED = 2;
const REMOVED = 4;

/** What happened at one path, as a sum of the flags above, and below it. */
interface Change {
  flags: number;
  readonly children: [PathElement, Change][];
}

/** Undefined where a side has no value at that path. */
type Side = JsonValue | undefined;

export function compare(before: JsonValue, after: JsonValue, type: Type): Comparison {
  const change = compareValues(before, after, type);
  const having = (flag: number): FieldSet =>
    change === undefined ? FieldSet.empty : FieldSet.fromNodes(select(change, flag));
  return { added: having(ADDED), modified: having(MODIFIED), removed: having(REMOVED) };
}

function select(change: Change, flag: number): Nodes {
  if (change.children.length === 0) return NO_NODES;
  const nodes: Node[] = [];
  for (const [element, child] of change.children) {
    const member = (child.flags & flag) !== 0;
    const children = select(child, flag);
    if (member || children.length > 0) nodes.push(newNode(element, member, children));
  }
  return sortNodes(nodes);
}

function flagged(flags: number, change?: Change): Change {
  return { flags: flags | (change?.flags ?? 0), children: change?.children ?? [] };
}

function withChild(parent: Change | undefined, element: PathElement, child: Change): Change {
  const change = parent ?? flagged(0);
  change.children.push([element, child]);
  return change;
}

function compareValues(before: Side, after: Side, type: Type): Change | undefined {
  if (before === after) return undefined;
  if (before === undefined || after === undefined) {
    const inside = compareAs(shapeOf(type, before ?? after ?? null), before ?? null, after ?? null);
    return { flags: before === undefined ? ADDED : REMOVED, children: inside?.children ?? [] };
  }
  const oldShape = shapeOf(type, before);
  const newShape = shapeOf(type, after);
  const change = compareAs(newShape, before, after);
  if (oldShape === newShape) return change;
  // A value that changes shape is compared as both, so the parts of each side are listed.
  const other = compareAs(oldShape, before, after);
  if (change === undefined || other === undefined) return change ?? other;
  return { flags: change.flags | other.flags, children: change.children.concat(other.children) };
}

function compareAs(shape: Shape | undefined, before: JsonValue, after: JsonValue) {
  if (shape !== undefined && !shape.atomic) {
    if (shape.kind === "map") {
      const oldMap = asMap(before);
      const newMap = asMap(after);
      if (hasEntries(oldMap) || hasEntries(newMap)) return compareMaps(oldMap, newMap, shape);
    } else {
      const oldList = asList(before);
      const newList = asList(after);
      if (oldList.length + newList.length > 0) return compareLists(oldList, newList, shape);
    }
  }
  return jsonEqual(before, after) ? undefined : flagged(MODIFIED);
}

function compareMaps(before: JsonObject, after: JsonObject, shape: MapShape): Change | undefined {
  let change: Change | undefined;
  let shared = 0;
  for (const name in after) {
    const oldValue = getOwn(before, name);
    const newValue = after[name];
    if (oldValue !== undefined) shared++;
    if (oldValue === newValue) continue;
    const child = compareValues(oldValue, newValue, fieldType(shape, name));
    if (child !== undefined) change = withChild(change, name, child);
  }
  const oldNames = Object.keys(before);
  if (oldNames.length === shared) return change;
  for (const name of oldNames) {
    if (Object.hasOwn(after, name)) continue;
    const child = compareValues(before[name], undefined, fieldType(shape, name));
    if (child !== undefined) change = withChild(change, name, child);
  }
  return change;
}

/** The items of each side that have one key. More than one on a side are duplicates. */
type Group = Readonly<{ before: JsonValue[]; after: JsonValue[] }>;

function compareLists(
  before: JsonValue[],
  after: JsonValue[],
  shape: ListShape,
): Change | undefined {
  // A key needs a closer look only if it occurs at an index where the two lists differ.
  const groups = new Map<ItemId | undefined, Group>();
  for (let index = 0; index < Math.max(before.length, after.length); index++) {
    if (jsonEqual(before[index], after[index])) continue;
    for (const item of [before[index], after[index]]) {
      if (item !== undefined) groups.set(itemId(shape, item), { before: [], after: [] });
    }
  }
  if (groups.size === 0) return undefined;
  for (const item of before) groups.get(itemId(shape, item))?.before.push(item);
  for (const item of after) groups.get(itemId(shape, item))?.after.push(item);

  let change: Change | undefined;
  for (const group of groups.values()) {
    const child = compareGroup(group, shape.item);
    if (child === undefined) continue;
    const element = itemElement(shape, group.before[0] ?? group.after[0] ?? null);
    change = withChild(change, element, child);
  }
  return change;
}

/** Duplicates count as one atom, which is a different thing from a single item with that key. */
function compareGroup({ before, after }: Group, type: Type): Change | undefined {
  if (before.length > 1 && after.length > 1) {
    return jsonEqual(before, after) ? undefined : flagged(MODIFIED);
  }
  if (before.length > 1) return flagged(REMOVED, compareValues(undefined, after[0], type));
  if (after.length > 1) return flagged(ADDED, compareValues(before[0], undefined, type));
  return compareValues(before[0], after[0], type);
}
