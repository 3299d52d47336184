import type { KubeObject } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { formatPath, type Path } from "@slipway/smd-merge";
import { diff, type OwnedField, owners } from "@slipway/smd-merge/kubernetes";
import { withAdoptedFields } from "./adoption.js";
import { maskedAt } from "./mask.js";
import { type MergeInput, merge, normalized } from "./merge.js";
import { leniently, type Model, modelOf, unlessMisfit } from "./model.js";
import { contentOf } from "./state.js";

export type Change = Readonly<{
  /** As Kubernetes prints it: `.spec.containers[name="web"].image`. */
  path: string;
  change: "added" | "modified" | "removed";
  before?: JsonValue;
  after?: JsonValue;
  /** The items of a list change places. `before` and `after` then hold only their keys. */
  reordered?: true;
  /** The managers that own the field, or anything in it, today. */
  owners: readonly string[];
}>;

/** A field whose managers change. */
export type Handover = Readonly<{ path: string; from: readonly string[]; to: readonly string[] }>;

export type Difference = Readonly<{
  /** For a new object, each top-level field of its manifest. */
  changes: readonly Change[];
  handovers: readonly Handover[];
}>;

/**
 * How an apply changes a live object. Without `after`, the target's own answer, it shows what the
 * configuration asks for, even if that would conflict or be refused.
 */
export function compare(input: MergeInput & Readonly<{ after?: string }>): Difference {
  const live: KubeObject = JSON.parse(input.live);
  const model = modelOf(live, input.schema);
  const after: KubeObject = input.after ? JSON.parse(input.after) : forced(live, input, model);

  const before = owners(live);
  const ownersAt = indexOwners(before);
  const fields = leniently(model, (schemas) => diff(shown(live), shown(after), { schemas }));
  const changes = fields.map(({ path, elements, change, reordered, ...values }) => ({
    path,
    change,
    ...(reordered && { reordered }),
    before: maskedAt(live, elements, values.before),
    after: maskedAt(live, elements, values.after),
    owners: ownersAt(elements),
  }));
  return { changes, handovers: handovers(before, owners(after)) };
}

function forced(live: KubeObject, input: MergeInput, model: Model | undefined) {
  const { config, manager } = input;
  const adopted = withAdoptedFields(live, input);
  const merged = leniently(model, (schemas) =>
    merge(adopted, JSON.parse(config), { ...model, schemas }, { manager, force: true }),
  );
  return (model && unlessMisfit(() => normalized(merged, model))) ?? merged;
}

function shown(object: KubeObject): KubeObject {
  const content = contentOf(object);
  delete content.metadata.generation;
  return content;
}

function managersOf(field: OwnedField): string[] {
  return [...new Set(field.owners.map(({ manager }) => manager))].sort();
}

/** The owners of a path are those of the field itself and of everything inside it. */
function indexOwners(fields: readonly OwnedField[]): (path: Path) => string[] {
  const index = new Map<string, Set<string>>();
  for (const field of fields) {
    for (let depth = 1; depth <= field.elements.length; depth++) {
      const path = formatPath(field.elements.slice(0, depth));
      const managers = index.get(path) ?? new Set();
      for (const { manager } of field.owners) managers.add(manager);
      index.set(path, managers);
    }
  }
  return (path) => [...(index.get(formatPath(path)) ?? [])].sort();
}

/** Fields that are there before and after, with other owners. */
function handovers(before: readonly OwnedField[], after: readonly OwnedField[]): Handover[] {
  const previous = new Map(before.map((field) => [field.path, managersOf(field)]));
  return after.flatMap((field) => {
    const from = previous.get(field.path);
    const to = managersOf(field);
    const hasMoved = field.leaf && from && from.join() !== to.join();
    return hasMoved && field.elements[0] !== "status" ? [{ path: field.path, from, to }] : [];
  });
}
