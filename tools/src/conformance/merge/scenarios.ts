import type { JsonObject, JsonValue } from "@slipway/core";
import {
  apply,
  type Converter,
  FieldSet,
  type Managers,
  Schema,
  type SchemaDefinition,
  type State,
  type TypedValue,
  update,
  type WriteOptions,
} from "@slipway/smd-merge";
import { CONVERTERS } from "./converters.js";
import {
  assertOutcome,
  conflictsOutcome,
  fieldsText,
  outcomeOf,
  type RecordedConflict,
} from "./outcome.js";

export interface Scenario {
  name: string;
  schema: SchemaDefinition;
  type: string | Record<string, string>;
  converter?: keyof typeof CONVERTERS;
  ignoredFields?: Record<string, JsonObject>;
  steps: (WriteStep | SchemaStep)[];
}

interface WriteStep {
  op: "apply" | "update" | "extractApply";
  manager: string;
  version: string;
  force: boolean;
  object: JsonValue;
  servedVersions?: string[];
  expect: Expectation;
}

type SchemaStep = { op: "changeSchema"; schema: SchemaDefinition; expect: Expectation };

type Expectation =
  | { object: JsonValue; managers: Record<string, JsonObject> }
  | { conflicts: RecordedConflict[] }
  | { error: true };

export function checkScenario(scenario: Scenario): void {
  const history = new History(scenario);
  for (const [index, step] of scenario.steps.entries()) {
    const actual = outcomeOf(() => history.run(step));
    assertOutcome(`step ${index + 1} (${step.op})`, actual, expectedOutcome(step.expect));
  }
}

function expectedOutcome(expect: Expectation): JsonObject {
  if ("error" in expect) return expect;
  if ("conflicts" in expect) return conflictsOutcome(expect.conflicts);
  const managers = Object.entries(expect.managers).map(([name, ownership]) => {
    return [name, { ...ownership, fields: JSON.stringify(ownership.fields) }];
  });
  return { object: expect.object, managers: Object.fromEntries(managers) };
}

/** One object and its managers, from step to step. A step that throws changes nothing. */
class History {
  readonly #scenario: Scenario;
  #schema: Schema;
  #value: JsonValue = null;
  #version: string | undefined;
  #managers: Managers = new Map();

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#schema = new Schema(scenario.schema);
  }

  run(step: WriteStep | SchemaStep): JsonObject {
    if (step.op === "changeSchema") {
      this.#schema = new Schema(step.schema);
    } else {
      const { object, managers } = this.#write(step);
      this.#value = object.value;
      this.#version = step.version;
      this.#managers = managers;
    }
    const managers = [...this.#managers].map(([name, ownership]) => {
      return [name, { ...ownership, fields: fieldsText(ownership.fields) }];
    });
    return { object: this.#value, managers: Object.fromEntries(managers) };
  }

  #write(step: WriteStep): State {
    const { op, manager, version, force } = step;
    const incoming = this.#typed(step.object, version, op === "update");
    const object = this.#convert(this.#value, this.#version ?? version, version);
    const live = { object, managers: this.#managers };
    const options = this.#options(step);
    if (op === "update") return update(live, incoming, options);
    if (op === "apply") return apply(live, incoming, { ...options, force });
    const owned = this.#managers.get(manager)?.fields ?? FieldSet.empty;
    const config = object.extract(owned.leaves()).merge(incoming);
    return apply(live, config, { ...options, force: true });
  }

  #options({ manager, version, servedVersions }: WriteStep): WriteOptions {
    const { type, converter, ignoredFields } = this.#scenario;
    const convert: Converter = (object, from, to) =>
      servedVersions?.includes(to) === false ? undefined : this.#convert(object.value, from, to);
    const versionsDiffer = typeof type !== "string" || converter || servedVersions;
    return {
      manager,
      version,
      convert: versionsDiffer ? convert : undefined,
      tracked: (fields, at) =>
        fields.recursiveDifference(FieldSet.fromFieldsV1(ignoredFields?.[at] ?? null)),
    };
  }

  #convert(value: JsonValue, from: string, to: string): TypedValue {
    const { converter } = this.#scenario;
    return this.#typed(converter ? CONVERTERS[converter](value, from, to) : value, to, true);
  }

  #typed(value: JsonValue, version: string, allowDuplicates: boolean): TypedValue {
    const { type } = this.#scenario;
    const name = typeof type === "string" ? type : (type[version] ?? version);
    return this.#schema.type(name).validate(value, { allowDuplicates });
  }
}
