// What a controller decides, as data. `perform.ts` carries it out.
import type { DeleteOptions, ObjectHead, Patch, Resource, Stored } from "@slipway/client";
import { isJsonObject } from "@slipway/core";

export type Live = Stored<ObjectHead>;

export type EventAction = Readonly<{
  verb: "record";
  about: Live;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}>;

/** In their messages, `{name}` stands for the written object's name and `{error}` for the refusal. */
export type Announcements = Readonly<{ onSuccess?: EventAction; onFailure?: EventAction }>;

type Deletion = Pick<DeleteOptions, "propagation" | "gracePeriodSeconds">;
type Draft = Readonly<{ metadata: Partial<ObjectHead["metadata"]> }>;

export type Write = Announcements &
  Readonly<
    { kind: Resource } & (
      | { verb: "create"; object: Draft }
      | { verb: "replace"; object: Live; subresource?: "status" }
      | { verb: "patch"; object: Live; patch: Patch; subresource?: "status" }
      | { verb: "delete"; object: Live; options: Deletion }
      | { verb: "confirm"; object: Live }
    )
  >;

export type Action = Write | EventAction;

/** The actions of a list run side by side, in batches that double for as long as all succeed. */
export type Step = Action | readonly Action[];

export type Decision = Readonly<{
  /** Taken in order. The first that fails ends them, and the decision is made again. */
  actions: readonly Step[];
  /** When to decide again if nothing changes before then, in epoch ms. */
  wakeAt?: number | undefined;
  /** How many children it went through. After very many, the next decision is held back a little. */
  scanned?: number;
  /** What to do when the cluster refuses a write, such as to set a condition that says so. */
  ifRefused?: (write: Write, message: string) => readonly Step[];
}>;

export const NOTHING_TO_DO: Decision = { actions: [] };

/** The earliest of some times, for `wakeAt`. */
export function earliest(times: Iterable<number | undefined>): number | undefined {
  let first = Infinity;
  for (const time of times) first = Math.min(first, time ?? Infinity);
  return first < Infinity ? first : undefined;
}

export function create<T extends Draft>(kind: Resource, object: T, events?: Announcements): Write {
  return { verb: "create", kind, object, ...events };
}

/** Fails, and is decided again, if the object has changed since it was read. */
export function replace<T extends Live>(kind: Resource, object: T, events?: Announcements): Write {
  return { verb: "replace", kind, object, ...events };
}

/** A merge patch. It fails, and is decided again, if the object has changed since it was read. */
export function patch(
  kind: Resource,
  object: Live,
  change: Readonly<{ metadata?: object; [field: string]: unknown }>,
  events?: Announcements,
): Write {
  const metadata = { ...change.metadata, resourceVersion: object.metadata.resourceVersion };
  const body = { ...change, metadata };
  return { verb: "patch", kind, object, patch: { type: "merge", body }, ...events };
}

/** Deletes this very object, never a later one of its name. One that is gone counts as deleted. */
export function remove(
  kind: Resource,
  object: Live,
  { onSuccess, onFailure, ...options }: Deletion & Announcements = {},
): Write {
  return { verb: "delete", kind, object, options, onSuccess, onFailure };
}

/** Asks the cluster, not the cache. If the object has changed, the decision is made again. */
export function confirm(kind: Resource, object: Live): Write {
  return { verb: "confirm", kind, object };
}

/** Replaces the status, unless it is so already. Fails as `replace` does. */
export function setStatus<T extends Live & { status?: object }>(
  kind: Resource,
  object: T,
  status: NonNullable<T["status"]>,
): Write[] {
  if (saysTheSame(object.status, status)) return [];
  return [{ verb: "replace", kind, object: { ...object, status } as T, subresource: "status" }];
}

export function normal(about: Live, reason: string, message: string): EventAction {
  return { verb: "record", about, type: "Normal", reason, message };
}

export function warning(about: Live, reason: string, message: string): EventAction {
  return { verb: "record", about, type: "Warning", reason, message };
}

/** The server leaves out most fields that are zero or empty, so those equal an absent one. */
export function saysTheSame(a: unknown, b: unknown): boolean {
  if (a === b || (!a && !b)) return true;
  if (Array.isArray(a) || Array.isArray(b)) {
    const [left, right] = [a ?? [], b ?? []] as [unknown[], unknown[]];
    return left.length === right.length && left.every((item, at) => saysTheSame(item, right[at]));
  }
  const [left, right] = [a ?? {}, b ?? {}];
  if (!isJsonObject(left) || !isJsonObject(right)) return false;
  for (const key in left) if (!saysTheSame(left[key], right[key])) return false;
  for (const key in right) {
    if (left[key] === undefined && !saysTheSame(undefined, right[key])) return false;
  }
  return true;
}
