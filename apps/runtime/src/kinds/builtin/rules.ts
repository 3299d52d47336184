import type { JsonValue } from "@slipway/core";
import type { ObjectMeta } from "../../structs/generated/types.js";
import type { StructEdits } from "../../structs/visit.js";
import type { Field, TextRule } from "../../validation/field.js";
import type { Claim, WriteContext } from "../kind.js";

export type Typed = { metadata: ObjectMeta };

/** How one built-in kind differs from the rest. Everything is optional. */
export interface Rules<T extends Typed> {
  /** A DNS subdomain by default. */
  readonly name?: TextRule;
  /** Whether an update's `generateName` need only fit into a URL. */
  readonly updatesSkipName?: boolean;
  /** Whether a finalizer may lack a domain. */
  readonly allowsBareFinalizers?: boolean;
  /** Whether a create keeps the status that it is given. */
  readonly createsWithStatus?: boolean;
  /** Whether every write does. */
  readonly keepsGivenStatus?: boolean;
  readonly createsOnReplace?: boolean;
  readonly replaceNeedsVersion?: boolean;
  readonly returnsDeletedObject?: boolean;
  readonly orphansByDefault?: boolean;
  /** The paths that no ordinary write owns. By default the status, if it has a subresource. */
  readonly unowned?: string[][];
  /** The paths that a status write ignores. Only `spec` by default. */
  readonly statusIgnores?: string[][];

  /** The part whose change starts a new generation. Without this the kind counts none. */
  generation?(object: T): JsonValue | undefined;
  /** Whether an empty list or map, where none was stored, starts a new generation too. */
  readonly countsEmptyAsChange?: boolean;
  /** Runs after the status is reset and before the generation is counted. */
  prepare?(object: T, old: T | undefined, context: WriteContext): void;
  prepareStatus?(object: T, old: T, context: WriteContext): void;
  validate?(
    object: T,
    root: Field,
    old: T | undefined,
    context: WriteContext,
  ): void | Promise<void>;
  validateStatus?(object: T, root: Field, old: T): void;
  gracePeriod?(object: T, requested: number | undefined): number;
  claims?(object: T): Claim[];
  /** The selectable fields that are not simply the text at their path. */
  selectable?(object: T): Record<string, string>;
  /** For a version that is not the stored one. Neither changes its input. */
  toStored?(object: T): Typed;
  fromStored?(stored: Typed): T;
}

/** How a write through one subresource differs from an ordinary one. */
export interface SubresourceRules<T extends Typed> {
  /** Paths that are put back after `prepare`. */
  readonly ignores: string[][];
  /** The paths that its manager never owns. Without these it owns even what is ignored. */
  readonly unowned?: string[][];
  prepare(object: T, old: T, context: WriteContext): void;
  validate(object: T, root: Field, old: T): void | Promise<void>;
}

/** What one file knows, by the name of each Go struct. */
export type Group = Readonly<{
  /** Also whatever a real server changes by converting to its internal version and back. */
  defaults?: StructEdits;
  /** Removes the fields whose feature gates are off by default. */
  disabled?: StructEdits;
  kinds?: Readonly<Record<string, Rules<Typed>>>;
}>;

export const countsSpec = { generation: (object: Typed & { spec: JsonValue }) => object.spec };
export const IGNORES_METADATA = [["spec"], ["metadata"]];

/** Sets a field, or removes it if the value is undefined: JSON has no undefined. */
export function assign<T, Key extends keyof T>(target: T, key: Key, value: T[Key]): void {
  if (value !== undefined) target[key] = value;
  else if (target[key] !== undefined) delete target[key];
}

/** Removes fields. It looks first, since `delete` makes every later read of an object slower. */
export function drop<T>(target: T, ...keys: (keyof T)[]): void {
  for (const key of keys) if (target[key] !== undefined) delete target[key];
}

/** What default admission does to keep an object from being deleted while it is in use. */
export function protectInUse(
  { metadata }: Typed,
  finalizer: string,
  { settings }: WriteContext,
): void {
  const { finalizers = [] } = metadata;
  if (!settings.plugins.StorageObjectInUseProtection || finalizers.includes(finalizer)) return;
  metadata.finalizers = [...finalizers, finalizer];
}

/** Makes an edit that sets whichever of these fields are absent. */
export function filling<const T extends Record<string, string | number | boolean>>(
  defaults: T,
): (value: { [Key in keyof T]?: unknown }) => void {
  const entries = Object.entries(defaults);
  return (value: Record<string, unknown>) => {
    for (const [key, fallback] of entries) value[key] ??= fallback;
  };
}
