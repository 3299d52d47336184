import type { KubeObject, ObjectHead, ObjectMeta } from "./object.js";
import type { Resource } from "./resource.js";

/**
 * A resource that carries the types of its objects: `T` as they are read, and `Written` as they
 * may be given. A plain `Resource`, such as discovery lists, is a kind whose objects are untyped.
 */
export type Kind<T extends ObjectHead = KubeObject, Written = Input<T>> = Resource & {
  /** For the compiler alone. It is never there. */
  readonly "~types"?: Readonly<{ object: T; input: Written }>;
};

/** The type of a kind's objects: `ObjectOf<typeof WebApp>`. */
export type ObjectOf<K extends Resource> =
  K extends Kind<infer T, unknown> ? ("~types" extends keyof K ? T : KubeObject) : never;

/** An object as it is written. `apiVersion` and `kind` are filled in. */
export type Input<T extends ObjectHead = KubeObject> = string extends keyof T
  ? UntypedInput
  : Readonly<{ apiVersion?: string; kind?: string }> & Given<Omit<T, "apiVersion" | "kind">>;

type UntypedInput = Readonly<{
  apiVersion?: string;
  kind?: string;
  metadata: Given<ObjectMeta>;
  [field: string]: unknown;
}>;

/** Nothing that is given is changed, so it may be read-only. An undefined field is left out. */
type Given<T> = T extends string | number | boolean | null | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Given<Item>[]
    : T extends object
      ? { readonly [Key in keyof T]: Given<T[Key]> | UndefinedIfOptional<T, Key> }
      : T;

type UndefinedIfOptional<T, Key extends keyof T> =
  Record<never, never> extends Pick<T, Key> ? undefined : never;

/** Any subset of an object's fields. An apply names only those that its manager cares about. */
export type Fields<T> = T extends string | number | boolean | null | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Fields<Item>[]
    : T extends object
      ? { readonly [Key in keyof T]?: Fields<T[Key]> | undefined }
      : T;
