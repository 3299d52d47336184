import { getOwn, type JsonObject, type JsonValue, jsonEqual, setOwn } from "@slipway/core";
import { fieldType, type ListShape, type MapShape, shapeOf, type Type } from "../schema/type.js";
import { asList, asMap, hasEntries, type ItemId, itemId } from "./containers.js";

export interface Merged {
  value: JsonValue;
  /** Whether a null, `{}` or `[]` on the right met a filled container, which it does not clear. */
  ignoredEmpty: boolean;
}

/**
 * Lays `right`, whose list keys must be unique, over `left`. Every subtree of `left` that comes
 * out equal is returned itself, which lets later walks skip it by identity.
 */
export function merge(left: JsonValue, right: JsonValue, type: Type): Merged {
  const merger = new Merger();
  const value = merger.merge(left, right, type);
  return { value, ignoredEmpty: merger.ignoredEmpty };
}

class Merger {
  ignoredEmpty = false;

  merge(left: JsonValue, right: JsonValue, type: Type): JsonValue {
    const shape = shapeOf(type, right);
    if (shape === undefined) return right;
    if (!shape.atomic) {
      if (shape.kind === "map") {
        const map = asMap(left);
        if (hasEntries(map)) return this.#mergeMaps(map, asMap(right), shape);
      } else {
        const list = asList(left);
        if (list.length > 0) return this.#mergeLists(list, asList(right), shape);
      }
    }
    return jsonEqual(left, right) ? left : right;
  }

  #mergeMaps(left: JsonObject, right: JsonObject, shape: MapShape): JsonObject {
    let result = left;
    let isEmpty = true;
    for (const name in right) {
      isEmpty = false;
      const before = getOwn(left, name);
      let after = right[name] as JsonValue;
      if (after === before) continue;
      if (before !== undefined) after = this.merge(before, after, fieldType(shape, name));
      if (after === before) continue;
      if (result === left) result = { ...left };
      setOwn(result, name, after);
    }
    this.ignoredEmpty ||= isEmpty;
    return result;
  }

  #mergeLists(left: JsonValue[], right: JsonValue[], shape: ListShape): JsonValue[] {
    this.ignoredEmpty ||= right.length === 0;
    const result = haveSameKeys(left, right, shape)
      ? right.map((item, index) => this.merge(left[index] as JsonValue, item, shape.item))
      : this.#mergeByKey(left, right, shape);
    const isSame = result.length === left.length && result.every((item, at) => item === left[at]);
    return isSame ? left : result;
  }

  #mergeByKey(left: JsonValue[], right: JsonValue[], shape: ListShape): JsonValue[] {
    const partners = findPartners(left, right, shape);
    const merged = [...right];
    const isShared = new Uint8Array(right.length);
    partners.forEach((partner, index) => {
      if (partner === undefined) return;
      const item = right[partner] as JsonValue;
      // Duplicates on the left are one atom, which the right item replaces.
      merged[partner] = isShared[partner]
        ? item
        : this.merge(left[index] as JsonValue, item, shape.item);
      isShared[partner] = 1;
    });
    return interleave(left, partners, merged, isShared);
  }
}

function haveSameKeys(left: JsonValue[], right: JsonValue[], shape: ListShape): boolean {
  return (
    left.length === right.length &&
    left.every((item, index) => itemId(shape, item) === itemId(shape, right[index] as JsonValue))
  );
}

/** For each left item, the index of the right item with its key. Only those out of place are looked up. */
function findPartners(left: JsonValue[], right: JsonValue[], shape: ListShape) {
  const rightIds = right.map((item) => itemId(shape, item));
  const displaced = new Map<ItemId | undefined, number | undefined>();
  const leftIds = left.map((item, index) => {
    const id = itemId(shape, item);
    if (id !== rightIds[index]) displaced.set(id, undefined);
    return id;
  });
  rightIds.forEach((id, index) => {
    if (displaced.has(id)) displaced.set(id, index);
  });
  return leftIds.map((id, index) =>
    id !== undefined && id === rightIds[index] ? index : displaced.get(id),
  );
}

/**
 * Kubernetes' order for a merged list. The right items keep their order. The items found only on
 * the left keep theirs, and stay behind the shared items that they followed where that is possible.
 */
function interleave(
  left: JsonValue[],
  partners: (number | undefined)[],
  right: JsonValue[],
  isShared: Uint8Array,
): JsonValue[] {
  const result: JsonValue[] = [];
  let taken = 0;
  const takeRightUpTo = (end: number): void => {
    while (taken < Math.min(end, right.length)) result.push(right[taken++] as JsonValue);
  };
  let nextShared = isShared.indexOf(1);
  partners.forEach((partner, index) => {
    if (partner === undefined) {
      result.push(left[index] as JsonValue);
    } else if (partner === nextShared) {
      takeRightUpTo(partner + 1);
      nextShared = isShared.indexOf(1, taken);
    } else if (nextShared < 0) {
      // Every shared item is placed, so a new one takes the slot that this one has left.
      takeRightUpTo(taken + 1);
    }
  });
  takeRightUpTo(right.length);
  return result;
}
