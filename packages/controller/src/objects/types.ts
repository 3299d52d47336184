import type {
  Fields,
  Input,
  Kind,
  KubeObject,
  ObjectHead,
  Resource,
  Stored,
} from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import type { Duration } from "../duration.js";
import type { KeyedContext } from "../loop/context.js";
import type { LoopOptions } from "../loop/loop-options.js";
import type { Optional } from "../loop/result.js";
import type { EventInput } from "./events.js";
import type { ConditionInput } from "./status.js";

/** What the reconcile of an object is given. A bare name is in that object's namespace. */
export interface Context extends KeyedContext {
  /**
   * Makes a child as it is described, with its namespace and owner set, and gives it as it is
   * stored. Sends nothing if nothing would change. Rejects with the code `NOT_OWNED` if an object
   * of that name exists and this owner does not control it.
   */
  apply<T extends ObjectHead = KubeObject, Written = Input>(
    kind: Kind<T, Written>,
    object: NoInfer<Fields<Written>>,
  ): Promise<Stored<T>>;
  /** Spares, for this reconcile, the children that it does not apply. */
  keep(): void;
  /** Records an Event on the object, once the reconcile has ended. */
  event(event: EventInput): void;
}

type StatusOf<T> = "status" extends keyof T ? NonNullable<T["status" & keyof T]> : never;

/** What is left out stays as it is. */
export interface Result<T extends ObjectHead = KubeObject> {
  /** Replaces the fields that this controller wrote before. */
  readonly status?: (string extends keyof T ? JsonObject : Fields<StatusOf<T>>) | undefined;
  /** Replaces the conditions that this controller wrote before. */
  readonly conditions?: readonly ConditionInput[] | undefined;
  /** When to reconcile again, if nothing changes before then. */
  readonly requeueAfter?: Duration | undefined;
}

/** All fields of a result are optional, so a promise of anything at all would pass for one. */
type NotAPromise = { readonly then?: undefined };

type Literals = "" | 0 | boolean | readonly Literals[] | { readonly [field: string]: Literals };

/**
 * No value has this type. The compiler types a result before it has put the kind into `Result`, and
 * without this hint it would widen `phase: "Up"` to a string, and then refuse it.
 */
type KeepsLiterals = { readonly status: Literals; readonly then: never };

export interface ControllerOptions<T extends ObjectHead = KubeObject> extends LoopOptions {
  /** For logs, metrics and the field manager. Default: the kind, in lower case. */
  readonly name?: string;
  /** The kinds of its children. Its role may read and write them. */
  readonly owns?: readonly Resource[];
  /** It gets a copy of the object, never an event, and must be safe to run twice. */
  reconcile(
    object: Stored<T>,
    context: Context,
  ): Optional<(Result<T> & NotAPromise) | KeepsLiterals>;
  /** Adds a finalizer, and removes it once this resolves for an object that is being deleted. */
  finalize?(object: Stored<T>, context: Context): unknown;
  /** The finalizer's name. Default: `GROUP/NAME`, with `slipway.dev` for a built-in kind's group. */
  readonly finalizer?: string;
}

/** The names of the fields, unless any text is one. */
type KeysOfEach<Union> = Union extends object
  ? string extends keyof Union
    ? never
    : keyof Union
  : never;

type UnknownFields<T, R> =
  | Exclude<KeysOfEach<R>, keyof (Result & NotAPromise)>
  | (string extends keyof T
      ? never
      : Exclude<KeysOfEach<R extends { status?: infer S } ? S : never>, keyof StatusOf<T>>);

type ResultOf<Reconcile> = Reconcile extends (...args: never) => infer R ? Awaited<R> : never;

/**
 * The compiler lets a callback return fields that its type lacks, and so a misspelt one. This learns
 * the type of `reconcile` as it was written, and then asks for a field that the options cannot have.
 */
export type NoUnknownFields<T, Reconcile> = { reconcile: Reconcile } & NoInfer<
  [UnknownFields<T, ResultOf<Reconcile>>] extends [never]
    ? unknown
    : { "reconcile returns an unknown field": UnknownFields<T, ResultOf<Reconcile>> }
>;
