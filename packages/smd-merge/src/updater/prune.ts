import { FieldSet } from "../fields/field-set.js";
import { mapNodes, type Nodes, withContents } from "../fields/nodes.js";
import { type Type, UNDECLARED } from "../schema/type.js";
import type { TypedValue } from "../typed/typed-value.js";
import { validate } from "../typed/validate.js";
import type { Managers, Ownership, Write } from "./state.js";

/**
 * Removes what the manager applied `last` time and nobody owns now. `managers` already holds its
 * new fields. Sets of different versions cannot be compared, so the work is done on the object,
 * which can be converted: take out all that was applied, then put back what each version owns.
 */
export function prune(
  merged: TypedValue,
  last: Ownership,
  managers: Managers,
  { version, convert }: Write,
): TypedValue {
  const original = convert(merged, version, last.version);
  if (original === undefined) return merged;
  const applied = withContainers(last.fields, original.type);

  let stage = { version: last.version, whole: original, kept: original.remove(applied) };
  for (const [next, owned] of ownedByVersion(managers, last.version)) {
    const whole = convert(stage.whole, stage.version, next);
    const kept = convert(stage.kept, stage.version, next);
    if (whole === undefined || kept === undefined) continue;
    const unowned = missingFields(whole, kept).difference(withContainers(owned, whole.type));
    stage = { version: next, whole, kept: whole.remove(unowned) };
  }

  const kept = convert(stage.kept, stage.version, last.version);
  if (kept === undefined) return merged;
  // Fields that nobody ever owned, such as defaults, go only if their container does.
  const pruned = original.remove(missingFields(original, kept).intersection(applied));
  // An item may have lost its key and yet be kept.
  validate(pruned.value, pruned.type, true);
  return convert(pruned, last.version, version) ?? merged;
}

/** Starts with `first`, which saves a conversion that might need the fields just taken out. */
function ownedByVersion(managers: Managers, first: string): Map<string, FieldSet> {
  const owned = new Map<string, FieldSet>();
  const ownerships = [...managers.values()];
  if (ownerships.some(({ version }) => version === first)) owned.set(first, FieldSet.empty);
  for (const { version, fields } of ownerships) {
    owned.set(version, fields.union(owned.get(version) ?? FieldSet.empty));
  }
  return owned;
}

function missingFields(whole: TypedValue, part: TypedValue): FieldSet {
  const all = withContainers(whole.fields(), whole.type);
  return all.difference(withContainers(part.fields(), whole.type));
}

/** Adds each declared field that a path goes through, so that it goes with the last of its parts. */
function withContainers(fields: FieldSet, type: Type): FieldSet {
  return FieldSet.fromNodes(markContainers(fields.nodes, type));
}

function markContainers(nodes: Nodes, { map, list }: Type): Nodes {
  return mapNodes(nodes, (node) => {
    const { element, member, children } = node;
    if (children.length === 0) return node;
    const isField = typeof element === "string";
    const declared = isField ? map?.fields.get(element) : undefined;
    const type = declared ?? (isField ? map?.entry : list?.item) ?? UNDECLARED;
    return withContents(node, member || declared !== undefined, markContainers(children, type));
  });
}
