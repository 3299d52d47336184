/** What `JSON.parse` can return. Numbers are doubles, so integers are exact up to 2^53. */
export type JsonValue = null | boolean | number | string | JsonValue[] | JsonObject;

export type JsonObject = { [key: string]: JsonValue };

/** False for a list, a `Date`, a `Map` and the like, in any realm. It does not look inside. */
export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && Object.prototype.toString.call(value) === "[object Object]";
}

/** Reads an own property, so that `constructor` and `__proto__` are keys like any other. */
export function getOwn<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes an own property. Plain assignment to `__proto__` would change the prototype instead. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key === "__proto__") {
    const descriptor = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(object, key, descriptor);
  } else {
    object[key] = value;
  }
}

/** Deep equality in which the order of keys is free and the order of list items is not. */
export function jsonEqual(a: JsonValue | undefined, b: JsonValue | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && listsEqual(a, b);
  return !Array.isArray(b) && objectsEqual(a, b);
}

function listsEqual(a: JsonValue[], b: JsonValue[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) {
    if (!jsonEqual(a[index], b[index])) return false;
  }
  return true;
}

function objectsEqual(a: JsonObject, b: JsonObject): boolean {
  const keys = Object.keys(a);
  // Two dates or two maps have no keys to tell them apart by.
  if (keys.length === 0) return isJsonObject(a) && isJsonObject(b) && Object.keys(b).length === 0;
  for (const key of keys) {
    if (!jsonEqual(a[key], getOwn(b, key))) return false;
  }
  return keys.length === Object.keys(b).length;
}
