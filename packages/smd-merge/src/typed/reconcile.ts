import { FieldSet } from "../fields/field-set.js";
import { mapNodes, NO_NODES, type Nodes, withContents } from "../fields/nodes.js";
import { fieldType, type Shape, shapeOf, type Type } from "../schema/type.js";

/** Whoever owned a part of something that has since become atomic now owns the whole. */
export function reconcile(fields: FieldSet, type: Type): FieldSet {
  const shape = describedShape(type);
  if (shape === undefined || shape.atomic) return fields;
  const nodes = reconcileParts(fields.nodes, shape);
  return nodes === fields.nodes ? fields : FieldSet.fromNodes(nodes);
}

/** There is no value to go by, so the shape is the one that null would have. */
function describedShape(type: Type): Shape | undefined {
  const shape = shapeOf(type, null);
  return shape?.kind === "map" && shape.schemaless ? undefined : shape;
}

function reconcileParts(nodes: Nodes, parent: Shape): Nodes {
  return mapNodes(nodes, (node) => {
    const { element, member, children } = node;
    if (children.length === 0) return node;
    let type = parent.kind === "list" ? parent.item : parent.entry;
    if (parent.kind === "map" && typeof element === "string") type = fieldType(parent, element);
    const shape = describedShape(type);
    if (shape === undefined) return node;
    if (shape.atomic) return withContents(node, true, NO_NODES);
    return withContents(node, member, reconcileParts(children, shape));
  });
}
