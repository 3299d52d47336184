import { invalidArgument, type SlipwayError } from "@slipway/core";

declare module "@slipway/core" {
  interface ErrorsByCode {
    NOT_IN_WORK: SlipwayError<"NOT_IN_WORK">;
    QUEUE_FULL: SlipwayError<"QUEUE_FULL">;
  }
}

export type KeyOptions<Key> = Readonly<{
  /** For keys that are objects: two with the same id are one key. By default, a key is its own id. */
  idOf?: (key: Key) => string | number;
}>;

export function checkRange(name: string, value: number, min: number, max = Infinity): number {
  if (typeof value === "number" && value >= min && value <= max) return value;
  const range = max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
  throw invalidArgument(name, min === -Infinity ? "a number" : `a number ${range}`, value);
}

/** What a key is filed under in a `Map`. */
export function identify<Key>(key: Key, idOf: KeyOptions<Key>["idOf"]): unknown {
  if (!idOf) return key;
  const id = idOf(key);
  if (typeof id === "string" || typeof id === "number") return id;
  throw invalidArgument("What idOf returns", "a string or a number", id);
}
