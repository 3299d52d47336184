import { isJsonObject, type JsonObject, type JsonValue, jsonEqual, messageOf } from "@slipway/core";
import { DefinitionError } from "../errors.js";
import { expecting } from "../options.js";

/** A schema of any library that has Standard Schema's JSON Schema export, such as zod 4.2 or later. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": Readonly<{
    vendor: string;
    types?: Readonly<{ input: Input; output: Output }> | undefined;
    validate?: (value: unknown) => unknown;
    jsonSchema: Readonly<{
      input(
        options: Readonly<{ target: "draft-2020-12"; libraryOptions?: Record<string, unknown> }>,
      ): Record<string, unknown>;
    }>;
  }>;
}

export type InputOf<S extends StandardSchema> = NonNullable<S["~standard"]["types"]>["input"];
export type OutputOf<S extends StandardSchema> = NonNullable<S["~standard"]["types"]>["output"];

export const standardSchema = expecting(
  "a schema with Standard Schema's JSON Schema export, as in zod 4.2 or later",
  (value) => typeof Object(value)["~standard"]?.jsonSchema?.input === "function",
);

/** Marks a node whose meaning the export has lost. Its value says what to do. */
export const LOST = "x-slipway-lost";

type ZodCheck = { _zod: { def: { check: string; pattern?: RegExp } } };
type ZodNode = {
  _zod: {
    def: {
      type: string;
      checks?: ZodCheck[];
      innerType?: StandardSchema;
      defaultValue?: JsonValue;
    };
  };
};

const IN_CODE = 'runs code, which a CRD cannot. Use a CEL rule, or the kind\'s "validate"';
const REWRITES = 'changes the value, which a CRD cannot. Use the kind\'s "default"';

/** By zod's name for a type or a check. */
const ZOD_LOSSES: Readonly<Record<string, string>> = {
  custom: `a refinement or custom type ${IN_CODE}`,
  pipe: `a transform or pipe ${REWRITES}`,
  transform: `a transform ${REWRITES}`,
  overwrite: `trim() or the like ${REWRITES}`,
  catch: `catch() ${REWRITES}`,
  date: "a Date is not JSON. Use z.iso.datetime()",
  bigint: "a bigint is not JSON. Use z.int()",
  map: "a Map is not JSON. Use z.record()",
  set: "a Set is not JSON. Use z.array()",
  ...Object.fromEntries(
    ["symbol", "undefined", "void", "nan", "function", "promise", "file"].map((type) => [
      type,
      `the type ${type} is not JSON`,
    ]),
  ),
};

/** zod's export drops refinements in silence, and throws for the rest without saying where. */
function markLosses({ zodSchema, jsonSchema }: { zodSchema: ZodNode; jsonSchema: JsonObject }) {
  const { type, checks = [] } = zodSchema._zod.def;
  const definitions = checks.map((check) => check._zod.def);
  for (const name of [type, ...definitions.map(({ check }) => check)]) {
    if (ZOD_LOSSES[name]) jsonSchema[LOST] = ZOD_LOSSES[name];
  }
  if (type === "default") {
    const { def } = zodSchema._zod;
    const verdict = def.innerType?.["~standard"].validate?.(def.defaultValue);
    if (Object(verdict).issues) jsonSchema[LOST] = "its default does not fit it";
    // Each read calls the function, if it was given one.
    const first = def.defaultValue;
    const second = def.defaultValue;
    if (!jsonEqual(first, second)) {
      jsonSchema[LOST] = 'its default varies. Use the kind\'s "default"';
    }
  }
  if (definitions.some(({ pattern }) => /[ims]/.test(pattern?.flags ?? ""))) {
    jsonSchema[LOST] = "a pattern cannot have flags. Spell it out, as in [a-zA-Z]";
  }
}

const LIBRARY_OPTIONS: Readonly<Record<string, Record<string, unknown>>> = {
  zod: { unrepresentable: "any", override: markLosses },
};

/** The schema of what may be written, in which a field that has a default is optional. */
export function jsonSchemaOf({ "~standard": standard }: StandardSchema, path: string): JsonObject {
  try {
    const libraryOptions = LIBRARY_OPTIONS[standard.vendor];
    const exported = standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions });
    if (isJsonObject(exported)) return exported;
    throw new Error("its export is not an object");
  } catch (cause) {
    throw new DefinitionError(path, `it has no JSON Schema: ${messageOf(cause)}.`, { cause });
  }
}
