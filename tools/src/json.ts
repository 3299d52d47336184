import { getOwn, isJsonObject, type JsonValue } from "@slipway/core";

/** The value at a dotted path, through maps and lists. */
export function dig(value: JsonValue | undefined, path: string): JsonValue | undefined {
  let found = value;
  for (const key of path.split(".")) {
    if (Array.isArray(found)) found = found[Number(key)];
    else found = isJsonObject(found) ? getOwn(found, key) : undefined;
  }
  return found;
}

const MAX_SHOWN_CHARACTERS = 200;

function show(value: JsonValue | undefined): string {
  return JSON.stringify(value)?.slice(0, MAX_SHOWN_CHARACTERS) ?? "nothing";
}

/** Says where two values first differ, if they do. `path` is how the message names their root. */
export function firstDifference(
  want: JsonValue | undefined,
  got: JsonValue | undefined,
  path = "",
): string | undefined {
  const areLists = Array.isArray(want) && Array.isArray(got);
  if (!areLists && !(isJsonObject(want) && isJsonObject(got))) {
    if (want === got) return undefined;
    return `${path || "the object"}: expected ${show(want)}, got ${show(got)}`;
  }
  const [wanted, given] = [new Map(Object.entries(want)), new Map(Object.entries(got))];
  const keys = [...new Set([...wanted.keys(), ...given.keys()])];
  // Metadata goes last: managed fields mostly differ because something else does.
  keys.sort((a, b) => Number(a === "metadata") - Number(b === "metadata"));
  for (const key of keys) {
    const step = areLists ? `[${key}]` : `.${key}`;
    const found = firstDifference(wanted.get(key), given.get(key), path + step);
    if (found) return found;
  }
  return undefined;
}
