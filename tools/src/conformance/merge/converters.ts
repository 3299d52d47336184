import { isJsonObject, type JsonObject, type JsonValue, SlipwayError } from "@slipway/core";

type Convert = (value: JsonValue, from: string, to: string) => JsonValue;

function mapEntries(
  value: JsonValue,
  change: (key: string, child: JsonValue) => [string, JsonValue],
): JsonValue {
  if (!isJsonObject(value)) return value;
  // Sorted, so that the greatest key wins where several become one.
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => change(key, value[key] ?? null)));
}

const renameSuffix: Convert = (value, from, to) => {
  if (Array.isArray(value)) return value.map((item) => renameSuffix(item, from, to));
  return mapEntries(value, (key, child) => [
    key.endsWith(from) ? key.slice(0, -from.length) + to : key,
    renameSuffix(child, from, to),
  ]);
};

const repeatKeys: Convert = (value, _from, to) => {
  const repeat = (map: JsonValue): JsonValue =>
    mapEntries(map, (key, child) => {
      const isEmptyMap = isJsonObject(child) && Object.keys(child).length === 0;
      return [key.charAt(0).repeat(Number(to.slice(1))), isEmptyMap ? null : repeat(child)];
    });
  return mapEntries(value, (key, child) => [key, repeat(child)]);
};

const requiredField: Convert = (value, from, to) => {
  if (from === to) return value;
  const [v1, v2] = ["field_foo_rely_on_bar", "required_field_bar"];
  if (to === "v1" && (value as JsonObject | null)?.[v2] === undefined) {
    throw new SlipwayError("CONVERSION_FAILED", `${v2} is missing.`);
  }
  const [source, target] = to === "v1" ? [v2, v1] : [v1, v2];
  return mapEntries(value, (key, child) => [key === source ? target : key, child]);
};

/** The conversions between versions that a scenario may name. */
export const CONVERTERS = { renameSuffix, repeatKeys, requiredField };
