import { isJsonObject, type JsonObject } from "@slipway/core";
import { ConflictError, MergeError } from "../errors.js";
import { asMap, hasEntries } from "../typed/containers.js";
import { ApplyConflictError, describeConflicts } from "./conflicts.js";
import { KUBECTL, lastAppliedFields, refreshLastApplied } from "./last-applied.js";
import { type Entries, readEntries, writeEntries } from "./managed-fields.js";
import {
  asObject,
  metadataOf,
  typedContent,
  type Written,
  withoutManagedFields,
} from "./objects.js";
import { Tracker, type WriteOptions } from "./tracker.js";

export interface ApplyOptions extends WriteOptions {
  /** Take conflicting fields from their owners. Default: false. */
  readonly force?: boolean;
  /**
   * What an object of this kind starts from. If a stored object has no managedFields, all that
   * differs from this goes to `before-first-apply`. Default: only `apiVersion` and `kind`.
   */
  readonly empty?: JsonObject;
}

/**
 * Server-side apply. `live` is undefined, or has no `metadata.uid`, when the object is being
 * created. Throws `ApplyConflictError` or `ValidationError` where a server would refuse.
 */
export function apply<Live extends object | undefined, Config extends object>(
  live: Live,
  config: Config,
  options: ApplyOptions,
): Written<[Live] extends [undefined] ? Config : NonNullable<Live>>;
export function apply(live: object | undefined, config: object, options: ApplyOptions): object {
  return applyJson(asLive(live), asObject("config", config), options);
}

function applyJson(
  live: JsonObject | undefined,
  config: JsonObject,
  options: ApplyOptions,
): JsonObject {
  const tracker = new Tracker(config, options);
  if ((metadataOf(config).managedFields ?? null) !== null) {
    throw new MergeError("INVALID_OBJECT", "metadata.managedFields must be nil");
  }
  const empty = asObject("empty", options.empty ?? { ...tracker.identity });
  const typedConfig = tracker.type.validate(withoutManagedFields(config));
  const applied = asMap(typedConfig.value);
  const typedLive = tracker.typedLive(live ?? empty);

  let entries: Entries = live ? readEntries(live) : new Map();
  if (entries.size === 0 && isStored(live)) {
    entries = tracker.update(entries, tracker.typedLive(empty), typedLive, "before-first-apply");
  }

  const isKubectl = options.manager === KUBECTL;
  const attempt = (force: boolean): JsonObject => {
    const result = tracker.apply(entries, typedLive, typedConfig, force);
    const object = isKubectl ? refreshLastApplied(result.object, applied) : result.object;
    return writeEntries(object, result.entries);
  };
  try {
    return attempt(options.force ?? false);
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    // Whoever moves from client-side to server-side kubectl does not conflict with their own past.
    const excused = isKubectl ? lastAppliedFields(typedLive, tracker.type) : undefined;
    const conflicts = error.conflicts.filter(({ elements }) => !excused?.has(elements));
    if (conflicts.length === 0) return attempt(true);
    throw new ApplyConflictError(describeConflicts(conflicts, entries, typedLive.value, applied));
  }
}

/**
 * Any write but an apply: a create, a replacement or the outcome of a patch. Returns `next` with
 * its managedFields brought up to date. It never conflicts.
 */
export function update<Live extends object | undefined, Next extends object>(
  live: Live,
  next: Next,
  options: WriteOptions,
): Written<Next>;
export function update(live: object | undefined, next: object, options: WriteOptions): object {
  return updateJson(asLive(live), asObject("next", next), options);
}

function updateJson(
  live: JsonObject | undefined,
  next: JsonObject,
  options: WriteOptions,
): JsonObject {
  const tracker = new Tracker(next, options);
  const entries = entriesBeforeUpdate(live, options.subresource ? undefined : next);
  // Tracking starts with a create or an apply, never halfway through an object's life.
  if (entries.size === 0 && isStored(live)) return withoutManagedFields(next);
  const typedNext = typedContent(next, tracker.type);
  const typedLive = tracker.typedLive(live ?? { ...tracker.identity });
  const written = tracker.update(entries, typedLive, typedNext, options.manager);
  return writeEntries(asMap(typedNext.value), written);
}

function asLive(live: object | undefined): JsonObject | undefined {
  return live === undefined || live === null ? undefined : asObject("live", live);
}

function isStored(live: JsonObject | undefined): boolean {
  return Boolean(metadataOf(live ?? null).uid);
}

/** A request may bring its own entries, or clear them with `[{}]`. Faulty ones are passed over. */
function entriesBeforeUpdate(
  live: JsonObject | undefined,
  request: JsonObject | undefined,
): Entries {
  const requested = metadataOf(request ?? null).managedFields;
  const isReset =
    Array.isArray(requested) &&
    requested.length <= 1 &&
    requested.every((item) => isJsonObject(item) && !hasEntries(item));
  if (isReset) return new Map();
  return (request && readableEntries(request)) ?? readableEntries(live ?? {}) ?? new Map();
}

function readableEntries(object: JsonObject): Entries | undefined {
  try {
    const entries = readEntries(object);
    return entries.size > 0 ? entries : undefined;
  } catch (error) {
    if (error instanceof MergeError) return undefined;
    throw error;
  }
}
