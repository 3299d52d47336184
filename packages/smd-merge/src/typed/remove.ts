import { type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { FieldSet } from "../fields/field-set.js";
import { findNode, type Node, type Nodes } from "../fields/nodes.js";
import { fieldType, type Shape, shapeOf, type Type } from "../schema/type.js";
import { asList, asMap, hasEntries, itemElement } from "./containers.js";

/** Gives what takes the place of a part of a container, or undefined to drop it. */
type Replace = (part: JsonValue, type: Type, node: Node | undefined) => JsonValue | undefined;

/** The container with each part replaced, or undefined if no part is left. */
function replaceParts(
  value: JsonValue,
  shape: Shape,
  nodes: Nodes,
  replace: Replace,
): JsonValue | undefined {
  if (shape.kind === "list") {
    const items = asList(value)
      .map((item) => replace(item, shape.item, findNode(nodes, itemElement(shape, item))))
      .filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  const result: JsonObject = {};
  for (const [name, entry] of Object.entries(asMap(value))) {
    const kept = replace(entry, fieldType(shape, name), findNode(nodes, name));
    if (kept !== undefined) setOwn(result, name, kept);
  }
  return hasEntries(result) ? result : undefined;
}

/** A container that loses all its parts becomes `emptied`: null, or undefined to drop it too. */
export function remove(
  value: JsonValue,
  type: Type,
  nodes: Nodes,
  emptied: null | undefined,
): JsonValue | undefined {
  const shape = shapeOf(type, value);
  if (shape === undefined) return value;
  if (shape.atomic) return emptied;
  const rest = replaceParts(value, shape, nodes, (part, partType, node) => {
    if (node === undefined) return part;
    return node.member ? undefined : remove(part, partType, node.children, emptied);
  });
  return rest ?? emptied;
}

export function extract(value: JsonValue, type: Type, nodes: Nodes): JsonValue {
  const shape = shapeOf(type, value);
  if (shape === undefined || shape.atomic) return value;
  if (asList(value).length === 0 && !hasEntries(asMap(value))) return value;
  const extracted = replaceParts(value, shape, nodes, (part, partType, node) => {
    if (node === undefined) return undefined;
    // Kubernetes searches a field that is itself a member for the paths beside it, not below it.
    if (shape.kind === "map" && node.member) return extract(part, partType, nodes);
    return node.children.length > 0 ? extract(part, partType, node.children) : part;
  });
  return extracted ?? null;
}

/** Adds the key fields of every list item that a path goes through or ends at. */
export function withKeyFields(fields: FieldSet): FieldSet {
  const keyPaths = [...fields].flatMap((path) =>
    path.flatMap((element, index) => {
      if (typeof element !== "object" || !("key" in element)) return [];
      return element.key.map(({ name }) => [...path.slice(0, index + 1), name]);
    }),
  );
  return fields.union(FieldSet.from(keyPaths));
}
