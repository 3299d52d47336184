import { isJsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import type { Path, PathElement } from "@slipway/smd-merge";
import { valueAt } from "../../conventions/value-at.js";

export function valueAtPath(root: JsonValue, path: Path): JsonValue | undefined {
  let value: JsonValue | undefined = root;
  for (const element of path) {
    if (typeof element === "string") value = valueAt(value, element);
    else value = Array.isArray(value) ? value[indexOf(value, element)] : undefined;
  }
  return value;
}

/** A copy with another value at the path. If nothing is there, nothing is added. */
export function withValueAt(
  root: JsonValue,
  [element, ...rest]: Path,
  value: JsonValue,
): JsonValue {
  if (element === undefined) return value;
  const inner = valueAtPath(root, [element]);
  if (inner === undefined) return root;
  const changed = withValueAt(inner, rest, value);
  if (typeof element === "string") {
    return isJsonObject(root) ? { ...root, [element]: changed } : root;
  }
  return Array.isArray(root) ? root.with(indexOf(root, element), changed) : root;
}

/** A manifest may leave out a key field that has a default, such as a port's protocol. */
function indexOf(items: readonly JsonValue[], element: Exclude<PathElement, string>): number {
  if (typeof element === "number") return element;
  if ("value" in element) return items.findIndex((item) => jsonEqual(item, element.value));
  const exact = items.findIndex((item) =>
    element.key.every(({ name, value }) => jsonEqual(valueAt(item, name), value)),
  );
  if (exact !== -1) return exact;
  return items.findIndex((item) =>
    element.key.every(({ name, value }) => jsonEqual(valueAt(item, name) ?? value, value)),
  );
}
