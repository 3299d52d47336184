import type { JsonObject, JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { FieldSet } from "../fields/field-set.js";
import { reencodeFieldsV1 } from "../fields/fields-v1.js";
import { memoized } from "../fields/memo.js";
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

export type Entry = Readonly<{
  owner: Owner;
  fields: FieldSet;
  /** What the object had for this owner before the write, so that writing can share its parts. */
  stored?: JsonValue;
}>;

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** By `ownerId`. */
export type Entries = Map<string, Entry>;

/**
 * An applier stays the same one across versions; an updater does not. Ties between managers are
 * broken by comparing these ids, so they have the form that Kubernetes gives them.
 */
export function ownerId({ manager, operation, apiVersion, subresource }: Owner): string {
  let id = `{"manager":${quoted(manager)},"operation":"${operation}"`;
  if (operation === "Update") id += `,"apiVersion":${quoted(apiVersion)}`;
  if (subresource !== undefined) id += `,"subresource":${quoted(subresource)}`;
  return `${id}}`;
}

const quoted = memoized((text) => JSON.stringify(text));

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
  const time = asTime(item.time);
  const owner: Mutable<Owner> = { manager: asText(item.manager), operation, apiVersion };
  if (subresource) owner.subresource = subresource;
  if (time) owner.time = time;
  try {
    return { owner, fields: FieldSet.fromFieldsV1(fieldsV1 ?? null), stored: fieldsV1 };
  } catch (error) {
    throw invalid(`${path}.fieldsV1`, `cannot be read (${(error as Error).message})`, error);
  }
}

/** client-node reads times as dates. */
function asTime(value: unknown): string {
  if (!(value instanceof Date)) return asText(value as JsonValue);
  return Number.isNaN(value.getTime()) ? "" : formatTime(value);
}

/** Kubernetes records whole seconds. */
export function formatTime(date: Date): string {
  return `${date.toISOString().slice(0, -5)}Z`;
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

function writeEntry({ owner, fields, stored }: Entry): JsonObject {
  const { manager, operation, apiVersion, time, subresource } = owner;
  const item: JsonObject = manager ? { manager, operation, apiVersion } : { operation, apiVersion };
  if (time) item.time = time;
  item.fieldsType = "FieldsV1";
  item.fieldsV1 = reencodeFieldsV1(fields.nodes, stored);
  if (subresource) item.subresource = subresource;
  return item;
}
