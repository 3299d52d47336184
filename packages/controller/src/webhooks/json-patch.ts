import { getOwn, isJsonObject, type JsonValue, jsonEqual } from "@slipway/core";

type PatchOperation = Readonly<{
  op: "add" | "remove" | "replace";
  path: string;
  value?: JsonValue;
}>;

/** A JSON patch from one value to another. A list that differs is replaced whole. */
export function patchBetween(
  before: JsonValue | undefined,
  after: JsonValue | undefined,
  path = "",
): PatchOperation[] {
  if (jsonEqual(before, after)) return [];
  if (after === undefined) return [{ op: "remove", path }];
  if (before === undefined) return [{ op: "add", path, value: after }];
  if (!isJsonObject(before) || !isJsonObject(after)) return [{ op: "replace", path, value: after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const step = key.replaceAll("~", "~0").replaceAll("/", "~1");
    return patchBetween(getOwn(before, key), getOwn(after, key), `${path}/${step}`);
  });
}
