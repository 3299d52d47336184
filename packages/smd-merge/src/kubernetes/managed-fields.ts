import type { JsonObject, JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { FieldSet } from "../fields/field-set.js";
import { compareStrings } from "../fields/path.js";
import { asMap } from "../typed/containers.js";
import { metadataOf, withMetadata, withoutManagedFields } from "./objects.js";

/** An entry of `metadata.managedFields`, less its fields. */
export interface Owner {
  readonly manager: string;
  readonly operation: "Apply" | "Update";
  readonly apiVersion: string;
  readonly subresource?: string;
  /** When it last changed the object, in RFC 3339. */
  readonly time?: string;
}

export type Entry = Readonly<{ owner: Owner; fields: FieldSet }>;

/** By `ownerId`. */
export type Entries = Map<string, Entry>;

/**
 * An applier stays the same one across versions; an updater does not. Ties between managers are
 * broken by comparing these ids, so they have the form that Kubernetes gives them.
 */
export function ownerId({ manager, operation, apiVersion, subresource }: Owner): string {
  const version = operation === "Update" ? apiVersion : undefined;
  return JSON.stringify({ manager, operation, apiVersion: version, subresource });
}

export function secondsOf({ time }: Owner): number {
  return Math.floor(Date.parse(time ?? "") / 1000) || 0;
}

export function readEntries(object: JsonObject): Entries {
  const list = metadataOf(object).managedFields ?? [];
  if (!Array.isArray(list)) throw invalid("", "must be a list");
  return new Map(
    list.map((item, index) => {
      const entry = readEntry(asMap(item), `[${index}]`);
      return [ownerId(entry.owner), entry];
    }),
  );
}

function invalid(path: string, what: string, cause?: unknown): MergeError {
  const message = `metadata.managedFields${path} ${what}.`;
  return new MergeError("INVALID_MANAGED_FIELDS", message, { cause });
}

function readEntry(item: JsonObject, path: string): Entry {
  const { operation, fieldsType, fieldsV1 } = item;
  const apiVersion = asText(item.apiVersion);
  if (operation !== "Apply" && operation !== "Update") {
    throw invalid(`${path}.operation`, 'must be "Apply" or "Update"');
  }
  if (apiVersion === "") throw invalid(`${path}.apiVersion`, "must not be empty");
  if (fieldsType !== "FieldsV1") throw invalid(`${path}.fieldsType`, 'must be "FieldsV1"');
  const subresource = asText(item.subresource);
  const time = asText(item.time);
  const owner: Owner = {
    manager: asText(item.manager),
    operation,
    apiVersion,
    ...(subresource && { subresource }),
    ...(time && { time }),
  };
  try {
    return { owner, fields: FieldSet.fromFieldsV1(fieldsV1 ?? null) };
  } catch (error) {
    throw invalid(`${path}.fieldsV1`, `cannot be read (${(error as Error).message})`, error);
  }
}

function asText(value: JsonValue | undefined): string {
  return typeof value === "string" ? value : "";
}

/** The object with exactly these entries, in a server's order. */
export function writeEntries(object: JsonObject, entries: Entries): JsonObject {
  if (entries.size === 0) return withoutManagedFields(object);
  const sorted = [...entries.values()].sort((a, b) => compareOwners(a.owner, b.owner));
  return withMetadata(object, { managedFields: sorted.map(writeEntry) });
}

function compareOwners(a: Owner, b: Owner): number {
  return (
    compareStrings(a.operation, b.operation) ||
    secondsOf(a) - secondsOf(b) ||
    compareStrings(a.manager, b.manager) ||
    compareStrings(a.apiVersion, b.apiVersion) ||
    compareStrings(a.subresource ?? "", b.subresource ?? "")
  );
}

function writeEntry({ owner, fields }: Entry): JsonObject {
  const { manager, operation, apiVersion, time, subresource } = owner;
  const item: JsonObject = manager ? { manager, operation, apiVersion } : { operation, apiVersion };
  if (time) item.time = time;
  item.fieldsType = "FieldsV1";
  item.fieldsV1 = fields.toFieldsV1();
  if (subresource) item.subresource = subresource;
  return item;
}
