import { invalidArgument, type JsonObject, type JsonValue } from "@slipway/core";

export type KeyField = Readonly<{ name: string; value: JsonValue }>;

/**
 * One step into a value: a field by its name, an item of a keyed list by its key fields (sorted
 * by name), an item of a set by its value, or an item of any other list by its index.
 */
export type PathElement =
  string | Readonly<{ key: readonly KeyField[] }> | Readonly<{ value: JsonValue }> | number;

export type Path = readonly PathElement[];

/** The printed form of a path is easily passed in its place, and would match nothing. */
export function checkPath(path: Path): void {
  if (!Array.isArray(path))
    throw invalidArgument("A path", 'a list such as ["spec", "replicas"]', path);
  for (const element of path) checkElement(element);
}

export function checkElement(element: PathElement): void {
  if (typeof element === "string" || Number.isInteger(element)) return;
  const { key, value } = Object(element);
  const isKeyField = (field: KeyField) =>
    typeof field?.name === "string" && field.value !== undefined;
  if (Array.isArray(key) ? key.every(isKeyField) : value !== undefined) return;
  const expected = "a name, an index, { key: [{ name, value }] } or { value }";
  throw invalidArgument("An element of a path", expected, element);
}

/** The order of FieldsV1: fields, keys, values, indexes, and each kind by its content. */
export function compareElements(a: PathElement, b: PathElement): number {
  if (typeof a === "string") return typeof b === "string" ? compareStrings(a, b) : -1;
  if (typeof b === "string") return 1;
  if (typeof a === "number") return typeof b === "number" ? a - b : 1;
  if (typeof b === "number") return -1;
  if ("key" in a) return "key" in b ? compareKeys(a.key, b.key) : -1;
  return "key" in b ? 1 : compareValues(a.value, b.value);
}

/** By code point, as Go orders strings. JavaScript's `<` goes by UTF-16 unit. */
export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    const left = a.charCodeAt(index);
    const right = b.charCodeAt(index);
    if (left !== right) return unitRank(left) - unitRank(right);
  }
  return a.length - b.length;
}

/** A surrogate is half of a code point above every unit that stands alone. */
function unitRank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

export function sortedFields(object: JsonObject): KeyField[] {
  const fields: KeyField[] = [];
  for (const name in object) fields.push({ name, value: object[name] as JsonValue });
  return fields.length > 1 ? fields.sort(byName) : fields;
}

export function byName(a: { name: string }, b: { name: string }): number {
  return compareStrings(a.name, b.name);
}

function compareKeys(a: readonly KeyField[], b: readonly KeyField[]): number {
  for (let index = 0; ; index++) {
    const left = a[index];
    const right = b[index];
    if (left === undefined || right === undefined) return a.length - b.length;
    const order = byName(left, right) || compareValues(left.value, right.value);
    if (order !== 0) return order;
  }
}

function compareLists(a: JsonValue[], b: JsonValue[]): number {
  for (let index = 0; ; index++) {
    const left = a[index];
    const right = b[index];
    if (left === undefined || right === undefined) return a.length - b.length;
    const order = compareValues(left, right);
    if (order !== 0) return order;
  }
}

function compareValues(a: JsonValue, b: JsonValue): number {
  if (typeof a === "string" && typeof b === "string") return compareStrings(a, b);
  const order = kindRank(a) - kindRank(b);
  if (order !== 0 || a === null) return order;
  if (typeof a !== "object") return Number(a) - Number(b);
  if (Array.isArray(a)) return compareLists(a, b as JsonValue[]);
  return compareKeys(sortedFields(a), sortedFields(b as JsonObject));
}

function kindRank(value: JsonValue): number {
  if (typeof value === "number") return 0;
  if (typeof value === "string") return 1;
  if (typeof value === "boolean") return 2;
  if (Array.isArray(value)) return 3;
  return value === null ? 5 : 4;
}
