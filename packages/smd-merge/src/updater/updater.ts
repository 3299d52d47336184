import { checkIterable, invalidArgument, jsonEqual } from "@slipway/core";
import { type Conflict, ConflictError } from "../errors.js";
import { FieldSet } from "../fields/field-set.js";
import { formatPath } from "../fields/format.js";
import { reconcile } from "../typed/reconcile.js";
import type { TypedValue } from "../typed/typed-value.js";
import { prune } from "./prune.js";
import { type Ownership, type State, toWrite, type Write, type WriteOptions } from "./state.js";

type MutableManagers = Map<string, Ownership>;

/**
 * Makes `config` the manager's whole intent: merges it in, and removes what the manager no longer
 * applies and nobody else owns. Throws a `ConflictError` if that would add or change a field of
 * another manager, unless `force` takes the field. An unchanged object is returned itself.
 */
export function apply(
  live: State,
  config: TypedValue,
  options: WriteOptions & { readonly force?: boolean },
): State {
  checkOperands(live, config);
  const write = toWrite(options);
  const { manager, version } = write;
  const managers = reconciledManagers(live, write);
  const last = managers.get(manager);
  const fields = write.tracked(config.fields(), version);
  managers.set(manager, { version, applied: true, fields });

  const { merged, ignoredEmpty } = live.object.mergeInDetail(config);
  let object = merged;
  if (last !== undefined && !last.fields.isEmpty) {
    // Most applies withdraw nothing, and are spared the many walks of pruning. Two things can
    // make it act even so: a conversion, and an empty value that owns a filled container.
    const converts = options.convert !== undefined && hasOtherVersion(managers, version);
    const withdraws = last.version !== version || !last.fields.isSubsetOf(fields);
    if (withdraws || converts || ignoredEmpty) object = prune(merged, last, managers, write);
  }

  if (jsonEqual(live.object.value, object.value)) {
    return { object: live.object, managers: withoutIdle(managers) };
  }
  const taken = takeFromOthers(managers, changesBetween(live.object, object, write), manager);
  if (taken.size > 0 && !options.force) throw new ConflictError(listConflicts(taken));
  return { object, managers: withoutIdle(managers) };
}

/** Replaces the object with `next`. The manager takes every field that it adds or changes. */
export function update(live: State, next: TypedValue, options: WriteOptions): State {
  checkOperands(live, next);
  const write = toWrite(options);
  const { manager, version } = write;
  const managers = reconciledManagers(live, write);
  const changesIn = changesBetween(live.object, next, write);
  takeFromOthers(managers, changesIn, manager);

  const { written, removed } = changesIn(version) as Changes;
  const before = managers.get(manager)?.fields ?? FieldSet.empty;
  const fields = write.tracked(before.difference(removed).union(written), version);
  managers.set(manager, { version, applied: false, fields });
  return { object: next, managers: withoutIdle(managers) };
}

function checkOperands(live: State, incoming: TypedValue): void {
  checkIterable("state.managers", live?.managers);
  for (const value of [live.object, incoming]) {
    if (typeof value?.compare === "function") continue;
    throw invalidArgument("An object", "what type.validate returns", value);
  }
}

/** Brings each manager in line with today's schema, and drops those whose version is gone. */
function reconciledManagers({ object, managers }: State, write: Write): MutableManagers {
  const result: MutableManagers = new Map();
  for (const [name, ownership] of managers) {
    const converted = write.convert(object, write.version, ownership.version);
    if (converted === undefined) continue;
    result.set(name, withFields(ownership, reconcile(ownership.fields, converted.type)));
  }
  return result;
}

type Changes = Readonly<{ written: FieldSet; removed: FieldSet }>;

/** The changes in terms of a version, or undefined if that version is gone. */
type ChangesIn = (version: string) => Changes | undefined;

/** Compares once for each version that is asked for, and not at all if none is. */
function changesBetween(before: TypedValue, after: TypedValue, write: Write): ChangesIn {
  const known = new Map<string, Changes>();
  return (version) => {
    if (known.has(version)) return known.get(version);
    const from = write.convert(before, write.version, version);
    const to = write.convert(after, write.version, version);
    if (from === undefined || to === undefined) return undefined;
    const { added, modified, removed } = from.compare(to);
    const changes = {
      written: write.tracked(added.union(modified), version),
      removed: write.tracked(removed, version),
    };
    known.set(version, changes);
    return changes;
  };
}

/** Takes written and removed fields from all but the writer. Returns the written ones, by loser. */
function takeFromOthers(
  managers: MutableManagers,
  changesIn: ChangesIn,
  writer: string,
): Map<string, FieldSet> {
  const taken = new Map<string, FieldSet>();
  for (const [name, ownership] of managers) {
    if (name === writer) continue;
    const changes = changesIn(ownership.version);
    if (changes === undefined) {
      managers.delete(name);
      continue;
    }
    const lost = ownership.fields.intersection(changes.written);
    if (!lost.isEmpty) taken.set(name, lost);
    const kept = ownership.fields.difference(lost).difference(changes.removed);
    managers.set(name, withFields(ownership, kept));
  }
  return taken;
}

function listConflicts(taken: Map<string, FieldSet>): Conflict[] {
  return [...taken].flatMap(([manager, fields]) =>
    [...fields].map((elements) => ({ manager, path: formatPath(elements), elements })),
  );
}

function withFields(ownership: Ownership, fields: FieldSet): Ownership {
  const { version, applied } = ownership;
  return fields === ownership.fields ? ownership : { version, applied, fields };
}

function hasOtherVersion(managers: MutableManagers, version: string): boolean {
  return [...managers.values()].some((ownership) => ownership.version !== version);
}

function withoutIdle(managers: MutableManagers): MutableManagers {
  for (const [name, { fields }] of managers) {
    if (fields.isEmpty) managers.delete(name);
  }
  return managers;
}
