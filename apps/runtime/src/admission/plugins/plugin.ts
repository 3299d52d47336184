import type { ApiError, KubeObject } from "@slipway/client";
import type { Rbac } from "../../auth/rbac.js";
import type { Facts, Operation } from "../attributes.js";

export type Labels = Readonly<Record<string, string>>;

export type PluginContext<T> = Facts &
  Readonly<{
    old: T | undefined;
    namespaceLabels: Labels;
    /** The objects of the storage that the plugin `reads`. Never change them. */
    others<Other>(): Other[];
    /** One of them, by name. */
    other<Other>(name: string): Other | undefined;
    generateName(prefix: string): string;
    roles(): Rbac;
    warn(text: string): void;
    /** The `Forbidden` error to throw. */
    refuse(why: string): ApiError;
  }>;

export type Situation = Readonly<{
  facts: Facts;
  namespaceLabels: Labels;
}>;

/** A built-in admission plugin. It is pure, and runs in a worker on the data that it names. */
export interface Plugin<T = KubeObject> {
  readonly storages: readonly string[];
  readonly operations: readonly Operation[];
  /** By default only the object itself, which is "". */
  readonly subresources?: readonly string[];
  /** A storage. Of a namespaced one it gets those in the request's namespace. */
  readonly reads?: string;
  readonly readsRoles?: boolean;
  /** Asked on the main thread, so that a write which it could not affect stays plain. */
  isIdle?(situation: Situation & Readonly<{ others: number }>): boolean;
  /** In place. It may run twice. */
  mutate?(object: T, context: PluginContext<T>): void;
  validate?(object: T, context: PluginContext<T>): void | Promise<void>;
}

export const CREATE: Operation[] = ["CREATE"];
export const UPDATE: Operation[] = ["UPDATE"];
export const CREATE_OR_UPDATE: Operation[] = ["CREATE", "UPDATE"];
