import { isJsonObject, type JsonObject } from "@slipway/core";
import { MergeError, ValidationError } from "../errors.js";
import { FieldSet } from "../fields/field-set.js";
import type { Path } from "../fields/path.js";
import { checkWriteOptions, invalidOption } from "../options.js";
import { asMap } from "../typed/containers.js";
import type { MergeType } from "../typed/schema.js";
import { TypedValue } from "../typed/typed-value.js";
import type { Managers, WriteOptions as MergeOptions, Ownership } from "../updater/state.js";
import * as updater from "../updater/updater.js";
import { capUpdaters } from "./cap.js";
import { type Entries, type Entry, formatTime, type Owner, ownerId } from "./managed-fields.js";
import {
  asObject,
  type Identity,
  identityOf,
  typedContent,
  withoutManagedFields,
} from "./objects.js";
import { requireType, type Schemas } from "./schemas/schemas.js";

export interface WriteOptions {
  readonly schemas: Schemas;
  readonly manager: string;
  /** Such as `status`. A manager's writes through each subresource are recorded apart. */
  readonly subresource?: string;
  /** The time to record, as a date or in epoch milliseconds. Default: the present. */
  readonly now?: Date | number;
  /** What this write cannot come to own or conflict on. Each path covers all that is below it. */
  readonly ignore?: Readonly<{ exclude?: readonly Path[]; only?: readonly Path[] }>;
  /** Gives an object in another version that `schemas` knows. Default: only `apiVersion` changes. */
  readonly convert?: (object: JsonObject, apiVersion: string) => JsonObject;
}

const SERVER_METADATA = [
  "name",
  "namespace",
  "creationTimestamp",
  "selfLink",
  "uid",
  "clusterName",
  "generation",
  "managedFields",
  "resourceVersion",
];

const NEVER_OWNED = FieldSet.from([
  ["apiVersion"],
  ["kind"],
  ["metadata"],
  ...SERVER_METADATA.map((name) => ["metadata", name]),
]);

/** An update runs under this name, so that it takes fields from its own earlier entry as well. */
const THIS_UPDATE = "current-operation";

/** Keeps the entries of `metadata.managedFields` through one write to one kind and version. */
export class Tracker {
  readonly identity: Identity;
  readonly type: MergeType;
  readonly #options: WriteOptions;

  constructor(incoming: JsonObject, options: WriteOptions) {
    this.identity = identityOf(incoming);
    this.type = requireType(options?.schemas, this.identity);
    checkWriteOptions(options);
    this.#options = options;
  }

  /** The content of the live object, in the version of the write. */
  typedLive(live: JsonObject): TypedValue {
    const { apiVersion, kind } = this.identity;
    if (live.kind !== undefined && live.kind !== kind) {
      throw new MergeError("INVALID_OBJECT", `Cannot write a ${kind} over a ${live.kind}.`);
    }
    const content = withoutManagedFields(live);
    const isCurrent = (live.apiVersion ?? apiVersion) === apiVersion;
    return typedContent(isCurrent ? content : this.#inVersion(content, apiVersion), this.type);
  }

  update(entries: Entries, live: TypedValue, next: TypedValue, manager: string): Entries {
    const state = { object: live, managers: toManagers(entries) };
    const { managers } = updater.update(state, next, this.#mergeOptions(THIS_UPDATE));
    const result = surviving(entries, managers);
    const written = managers.get(THIS_UPDATE)?.fields.difference(NEVER_OWNED);
    if (written !== undefined && !written.isEmpty) {
      const owner = this.#owner(manager, "Update", this.#now());
      const id = ownerId(owner);
      const fields = result.get(id)?.fields.union(written) ?? written;
      result.set(id, { owner, fields, stored: entries.get(id)?.stored });
    }
    capUpdaters(result);
    return result;
  }

  /** The conflicts of a `ConflictError` that this throws name their managers by `ownerId`. */
  apply(entries: Entries, live: TypedValue, config: TypedValue, force: boolean) {
    const { manager } = this.#options;
    const id = ownerId(this.#owner(manager, "Apply"));
    const state = { object: live, managers: toManagers(entries) };
    const { object, managers } = updater.apply(state, config, this.#mergeOptions(id, force));

    const result = surviving(entries, managers);
    const fields = managers.get(id)?.fields.difference(NEVER_OWNED) ?? FieldSet.empty;
    const last = entries.get(id);
    const time = object === live ? last?.owner.time : this.#now();
    if (fields.isEmpty) result.delete(id);
    else
      result.set(id, { owner: this.#owner(manager, "Apply", time), fields, stored: last?.stored });
    return { object: asMap(object.value), entries: result };
  }

  /** The content of an object in another version, or undefined if that version is gone. */
  #convert(object: TypedValue, apiVersion: string): TypedValue | undefined {
    const type = this.#options.schemas.typeOf(apiVersion, this.identity.kind);
    if (type === undefined) return undefined;
    const converted = this.#inVersion(asMap(object.value), apiVersion);
    try {
      return typedContent(converted, type);
    } catch (error) {
      if (!(error instanceof ValidationError) || this.#options.convert) throw error;
      // The versions differ in a way that we were not told of. Their common paths still compare.
      return TypedValue.of(converted, object.type);
    }
  }

  #inVersion(object: JsonObject, apiVersion: string): JsonObject {
    const converted = this.#options.convert?.(object, apiVersion) ?? { ...object, apiVersion };
    return asObject("what convert returns", converted);
  }

  #mergeOptions(manager: string, force = false): MergeOptions & { force: boolean } {
    const ignore = this.#options.ignore ?? {};
    if (!isJsonObject(ignore as unknown))
      throw invalidOption("ignore", "{ exclude } or { only }", ignore);
    const excluded = ignore.exclude ? FieldSet.from(ignore.exclude) : FieldSet.empty;
    const included = ignore.only && FieldSet.from(ignore.only);
    return {
      manager,
      force,
      version: this.identity.apiVersion,
      convert: (object, _from, to) => this.#convert(object, to),
      tracked: (fields) =>
        (included ? fields.within(included) : fields).recursiveDifference(excluded),
    };
  }

  #owner(manager: string, operation: Owner["operation"], time?: string): Owner {
    const { apiVersion } = this.identity;
    const subresource = this.#options.subresource || undefined;
    return { manager: manager || "unknown", operation, apiVersion, subresource, time };
  }

  #now(): string {
    const now = this.#options.now ?? Date.now();
    const date = new Date(now);
    // `new Date` also makes something of `true`, a list or a function.
    const isTime = typeof now === "string" || typeof now.valueOf() === "number";
    if (isTime && !Number.isNaN(date.getTime())) return formatTime(date);
    throw invalidOption("now", "a date or epoch milliseconds", now);
  }
}

function toManagers(entries: Entries): Managers {
  const managers = new Map<string, Ownership>();
  for (const [id, { owner, fields }] of entries) {
    managers.set(id, { version: owner.apiVersion, applied: owner.operation === "Apply", fields });
  }
  return managers;
}

/** The entries that still own something, each with what it owns now. */
function surviving(entries: Entries, managers: Managers): Entries {
  const result = new Map<string, Entry>();
  for (const [id, { owner, stored }] of entries) {
    const fields = managers.get(id)?.fields;
    if (fields !== undefined) result.set(id, { owner, fields, stored });
  }
  return result;
}
