import type { JsonValue } from "@slipway/core";
import { roots } from "../fields/algebra.js";
import { FieldSet } from "../fields/field-set.js";
import { formatPath } from "../fields/format.js";
import { compareElements, type Path } from "../fields/path.js";
import { findReorderings } from "../typed/reorderings.js";
import type { TypedValue } from "../typed/typed-value.js";
import { Locator } from "./locator.js";
import { asObject, identityOf, typedContent } from "./objects.js";
import { requireType, type Schemas } from "./schemas/schemas.js";

export interface FieldChange {
  readonly path: string;
  readonly elements: Path;
  readonly change: "added" | "modified" | "removed";
  readonly before: JsonValue | undefined;
  readonly after: JsonValue | undefined;
  /** Set for a list whose items changed places. `before` and `after` then hold only their keys. */
  readonly reordered?: true;
}

/**
 * What differs, managedFields aside, in the order of FieldsV1. Something added or removed is one
 * change, whatever it holds.
 */
export function diff(
  before: object,
  after: object,
  options: Readonly<{ schemas: Schemas }>,
): FieldChange[] {
  const type = requireType(options?.schemas, identityOf(asObject("after", after)));
  const from = typedContent(asObject("before", before), type);
  const to = typedContent(asObject("after", after), type);
  const changes = [...changedValues(from, to), ...changedOrders(from, to)];
  return changes.sort((a, b) => comparePaths(a.elements, b.elements));
}

function changedValues(from: TypedValue, to: TypedValue): FieldChange[] {
  const { added, modified, removed } = from.compare(to);
  const outermost = FieldSet.fromNodes(roots(added.union(modified).union(removed).nodes));
  const locator = new Locator();
  return Array.from(outermost, (elements) => {
    const isNew = added.has(elements);
    const isGone = removed.has(elements);
    let change: FieldChange["change"] = "modified";
    if (isNew !== isGone) change = isNew ? "added" : "removed";
    return {
      path: formatPath(elements),
      elements,
      change,
      before: change === "added" ? undefined : locator.find(from.value, elements),
      after: change === "removed" ? undefined : locator.find(to.value, elements),
    };
  });
}

function changedOrders(from: TypedValue, to: TypedValue): FieldChange[] {
  return findReorderings(from.value, to.value, to.type).map((reordering) => ({
    path: formatPath(reordering.elements),
    change: "modified",
    reordered: true,
    ...reordering,
  }));
}

function comparePaths(a: Path, b: Path): number {
  for (const [index, element] of a.entries()) {
    const other = b[index];
    if (other === undefined) break;
    const order = compareElements(element, other);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}
