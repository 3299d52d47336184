import { isJsonObject, type JsonValue } from "@slipway/core";
import type { Random } from "../random.js";
import type { Schema, Schemas } from "./schemas.js";
import { Values } from "./values.js";

type Path = readonly (string | number)[];

/** Without a value, what is at the path is removed. */
export type Edit = Readonly<{ path: Path; value?: JsonValue }>;

type Place = Readonly<{ path: Path; schema: Schema; value?: JsonValue; weight: number }>;

/** Most kinds treat these alike, or ignore them. */
const SELDOM = ["metadata", "status"];

/** Changes one field that the object has, or adds one that its schema offers. */
export function randomEdit(
  object: JsonValue,
  root: Schema,
  schemas: Schemas,
  random: Random,
): Edit {
  const values = new Values(random, schemas);

  function* placesIn(value: JsonValue | undefined, schema: Schema, path: Path): Generator<Place> {
    if (path.length > 0) {
      const weight = (value === undefined ? 2 : 3) * (SELDOM.includes(String(path[0])) ? 1 : 4);
      yield { path, schema, value, weight };
    }
    if (Array.isArray(value) && schema.items) {
      const items = schemas.resolve(schema.items);
      for (const [index, item] of [...value, undefined].entries())
        yield* placesIn(item, items, [...path, index]);
    } else if (isJsonObject(value) && schema.properties) {
      for (const [key, inner] of Object.entries(schema.properties))
        yield* placesIn(value[key], schemas.resolve(inner), [...path, key]);
    } else if (isJsonObject(value) && schema.additionalProperties) {
      const inner = schemas.resolve(schema.additionalProperties);
      for (const key of new Set([...Object.keys(value), values.keyFor(inner, fieldOf(path))]))
        yield* placesIn(value[key], inner, [...path, key]);
    }
  }

  const places = [...placesIn(object, root, [])].filter(
    ({ path }) => path.join(".") !== "metadata",
  );
  const { path, schema, value } = random.pick(
    places.flatMap((place) => Array<Place>(place.weight).fill(place)),
  );
  if (value !== undefined && random.chance(20)) return { path };
  if (Array.isArray(value) && value.length > 0 && random.chance(30))
    return { path, value: [...value, random.pick(value)] };
  return { path, value: values.of(schema, fieldOf(path)) };
}

/** A copy with the edit made. If the way to its place is missing, nothing changes. */
export function edited(root: JsonValue, { path: [step, ...rest], value }: Edit): JsonValue {
  if (step === undefined || typeof root !== "object" || root === null) return root;
  const inner = (root as Record<string, JsonValue | undefined>)[step];
  if (rest.length > 0 && inner === undefined) return root;
  const next = rest.length > 0 ? edited(inner ?? null, { path: rest, value }) : value;
  if (Array.isArray(root))
    return root.toSpliced(Number(step), 1, ...(next === undefined ? [] : [next]));
  const { [step]: _, ...others } = root;
  return next === undefined ? others : { ...root, [step]: next };
}

export function describeEdit({ path, value }: Edit): string {
  return `${path.join(".")} ${value === undefined ? "removed" : `= ${JSON.stringify(value)}`}`;
}

function fieldOf(path: Path): string {
  return path.findLast((step) => typeof step === "string") ?? "";
}
