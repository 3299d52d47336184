import type { JsonObject, JsonValue } from "@slipway/core";
import { apply, FieldSet, type MergeType, type State, update } from "@slipway/smd-merge";

/** An entry of `cases.json`. */
export interface Subject {
  name: string;
  schema: string;
  type: string;
  object: string;
  leaf: (string | number)[];
  value: JsonValue;
  ownedPaths: Record<string, Record<string, number>>;
}

export type Write = Readonly<{ manager: string; applies: boolean; incoming: JsonValue }>;

/** A state as it would be stored. */
export interface StoredState {
  object: Buffer;
  managers: { name: string; applied: boolean; fields: Buffer }[];
}

export function toBytes(value: JsonValue): Buffer {
  return Buffer.from(JSON.stringify(value));
}

export function fromBytes(bytes: Buffer): JsonValue {
  return JSON.parse(bytes.toString());
}

export function store({ object, managers }: State): StoredState {
  return {
    object: toBytes(object.value),
    managers: [...managers].map(([name, { applied, fields }]) => {
      return { name, applied, fields: Buffer.from(fields.toFieldsV1Text()) };
    }),
  };
}

export function load(type: MergeType, stored: StoredState): State {
  const managers = stored.managers.map(({ name, applied, fields }) => {
    const ownership = { version: "v1", applied, fields: FieldSet.fromFieldsV1(fromBytes(fields)) };
    return [name, ownership] as const;
  });
  const object = type.validate(fromBytes(stored.object), { allowDuplicates: true });
  return { object, managers: new Map(managers) };
}

export function perform(type: MergeType, live: State, write: Write): State {
  const { manager, applies, incoming } = write;
  if (applies) return apply(live, type.validate(incoming), { manager });
  return update(live, type.validate(incoming, { allowDuplicates: true }), { manager });
}

function withValue(object: JsonValue, path: (string | number)[], value: JsonValue): JsonValue {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const copy = (Array.isArray(object) ? [...object] : { ...(object as JsonObject) }) as JsonObject;
  copy[step] = withValue(copy[step] ?? null, rest, value);
  return copy;
}

/** The four timed writes to an object, each with the state that it meets. */
export function planWrites(type: MergeType, object: JsonValue, { leaf, value }: Subject) {
  const owner = { manager: "owner", applies: true, incoming: object };
  const controller = (live: State, path: Subject["leaf"], to: JsonValue): Write => {
    return {
      manager: "controller",
      applies: false,
      incoming: withValue(live.object.value, path, to),
    };
  };
  const labels = { metadata: { labels: { bench: "x" } } };

  const blank: State = { object: type.validate(null), managers: new Map() };
  const created = perform(type, blank, owner);
  const labelled = perform(type, created, { manager: "labeler", applies: true, incoming: labels });
  const annotate = controller(labelled, ["metadata", "annotations", "bench"], "x");
  const shared = perform(type, labelled, annotate);
  return {
    create: { live: blank, write: owner },
    reapply: { live: created, write: owner },
    applyLeaf: { live: shared, write: { ...owner, incoming: withValue(object, leaf, value) } },
    updateLeaf: { live: shared, write: controller(shared, leaf, value) },
  };
}
