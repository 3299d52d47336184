import type { KubeObject } from "@slipway/client";
import { apply } from "@slipway/smd-merge/kubernetes";
import type { Model, SchemaSource } from "./model.js";

/** Who applies, and whose fields become theirs first. */
export type Ownership = Readonly<{ manager: string; adopts: readonly string[] }>;

/** Objects are JSON text. */
export type MergeInput = Ownership &
  Readonly<{ config: string; live: string; schema?: SchemaSource }>;

/** A server-side apply, up to where the server would decode and default the result. */
export function merge(
  live: KubeObject,
  config: KubeObject,
  { schemas, kind }: Model,
  how: Readonly<{ manager: string; force?: boolean }>,
): KubeObject {
  const { status: _, ...withoutStatus } = config;
  const applied = kind?.resource.hasStatus ? withoutStatus : config;
  const empty = live.metadata.managedFields ? undefined : kind?.empty();
  const ignore = kind?.resetFields();
  return apply(live, applied, { ...how, schemas, empty, ignore }) as KubeObject;
}

/** With defaults, canonical quantities and no empty values, as a server stores it. */
export function normalized(object: KubeObject, { kind }: Model): KubeObject {
  if (!kind) return object;
  const decoded = kind.decode(object).object;
  kind.applyDefaults(decoded);
  return decoded;
}
