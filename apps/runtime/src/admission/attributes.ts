import type { ApiError, KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { forbidden } from "../conventions/api-errors.js";
import type { User } from "../conventions/request-info.js";
import type { KindRef } from "../engine/write/write-request.js";
import type { Snapshot } from "./snapshot.js";

export type Operation = "CREATE" | "UPDATE" | "DELETE";

/** One way to name the request's resource. */
export type Version = KindRef & Readonly<{ plural: string }>;

/** What the main thread knows of a write, as plain data for a worker. */
export type Facts = Readonly<{
  operation: Operation;
  /** The request's own comes first. */
  versions: readonly [Version, ...Version[]];
  storage: string;
  subresource: string;
  /** "" unless the resource is namespaced. */
  namespace: string;
  user: User;
  /** Whether controllers run, which are about to create whatever a new namespace lacks. */
  isWholeCluster: boolean;
  /** The JSON of the Namespace that the object lies in. */
  namespaceObject: string | undefined;
  /** The stored roles and bindings, if anything may ask about them. */
  rbac: Snapshot | undefined;
}>;

/** A write under review. A create has no `old`, and a delete no `object`. */
export type Attributes<T = KubeObject> = Facts &
  Readonly<{ object: T | undefined; old: T | undefined; options: JsonObject }>;

export function nameIn({ object, old }: Attributes): string {
  return (object ?? old)?.metadata.name ?? "";
}

export function forbiddenWrite(attributes: Attributes, why: string): ApiError {
  const name = nameIn(attributes) || attributes.object?.metadata.generateName || "Unknown";
  return forbidden(attributes.versions[0], name, why);
}
