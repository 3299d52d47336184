import type { StatusCause } from "@slipway/client";
import { type JsonValue, jsonEqual } from "@slipway/core";
import * as errors from "./field-errors.js";

/** What is wrong with a text, in Kubernetes' words. Empty if nothing is. */
export type TextRule = (text: string) => readonly string[];

type Maybe<T> = T | null | undefined;

/** A place in an object that is being validated. All places of one object share their `causes`. */
export class Field {
  readonly path: string;
  readonly causes: StatusCause[];

  constructor(path = "", causes: StatusCause[] = []) {
    this.path = path;
    this.causes = causes;
  }

  /** `name` may be several steps, joined with dots. */
  at(name: string): Field {
    return new Field(this.path === "" ? name : `${this.path}.${name}`, this.causes);
  }

  /** A list's position or a map's key. */
  item(key: number | string): Field {
    return new Field(`${this.path}[${key}]`, this.causes);
  }

  /** Visits the items of the list in the field `name`. */
  each<T>(name: string, list: Maybe<readonly T[]>, visit: (item: T, field: Field) => void): void {
    if (!list) return;
    const field = this.at(name);
    for (const [index, item] of list.entries()) visit(item, field.item(index));
  }

  /** Visits the value of the field `name`, if it is set. */
  ifSet<T>(name: string, value: Maybe<T>, visit: (value: T, field: Field) => void): void {
    if (value !== undefined && value !== null) visit(value, this.at(name));
  }

  /** Whether `check` found nothing wrong. */
  passes(check: () => void): boolean {
    const before = this.causes.length;
    check();
    return this.causes.length === before;
  }

  required(detail?: string): void {
    this.causes.push(errors.required(this.path, detail));
  }

  invalid(value: unknown, detail: string): void {
    this.causes.push(errors.invalidValue(this.path, value, detail));
  }

  forbidden(detail: string): void {
    this.causes.push(errors.forbiddenField(this.path, detail));
  }

  notSupported(value: unknown, valid: readonly string[]): void {
    this.causes.push(errors.notSupported(this.path, value, valid));
  }

  duplicate(value: unknown): void {
    this.causes.push(errors.duplicateValue(this.path, value));
  }

  notFound(value: unknown): void {
    this.causes.push(errors.valueNotFound(this.path, value));
  }

  tooLong(maxBytes: number): void {
    this.causes.push(errors.tooLong(this.path, maxBytes));
  }

  tooMany(actual: number, max: number): void {
    this.causes.push(errors.tooMany(this.path, actual, max));
  }

  /** A text or list must not be empty. */
  present(value: Maybe<string | readonly unknown[]>, detail?: string): void {
    if (!value?.length) this.required(detail);
  }

  /** The text must be given, and follow the rule. */
  needs(text: Maybe<string>, rule: TextRule, detail?: string): void {
    if (text) this.follows(text, rule);
    else this.required(detail);
  }

  needsOneOf(value: Maybe<string>, valid: readonly string[], detail?: string): void {
    if (value) this.oneOf(value, valid);
    else this.required(detail);
  }

  /** The struct that stands here must have exactly one of these fields. Gives the first that it has. */
  firstOf<Name extends string>(
    struct: { readonly [_ in NoInfer<Name>]?: unknown },
    names: readonly Name[],
    what: string,
  ): Name | undefined {
    const [first, ...others] = names.filter((name) => struct[name] !== undefined);
    if (!first) this.required(`must specify a ${what}`);
    for (const name of others) this.at(name).forbidden(`may not specify more than 1 ${what}`);
    return first;
  }

  // The checks below accept an absent value.

  follows(text: string | undefined, rule: TextRule): void {
    if (text === undefined) return;
    for (const problem of rule(text)) this.invalid(text, problem);
  }

  oneOf(value: string | undefined, valid: readonly string[]): void {
    if (value !== undefined && !valid.includes(value)) this.notSupported(value, valid);
  }

  atMostBytes(text: string | undefined, max: number): void {
    if (Buffer.byteLength(text ?? "") > max) this.tooLong(max);
  }

  atMostItems(list: Maybe<readonly unknown[]>, max: number): void {
    if (list && list.length > max) this.tooMany(list.length, max);
  }

  nonNegative(value: number | undefined): void {
    if ((value ?? 0) < 0) this.invalid(value, "must be greater than or equal to 0");
  }

  positive(value: number | undefined, detail = "must be greater than 0"): void {
    if ((value ?? 1) <= 0) this.invalid(value, detail);
  }

  atMost(value: number | undefined, max: number, lead = "must be less than or equal to"): void {
    if (value !== undefined && value > max) this.invalid(value, `${lead} ${max}`);
  }

  between(value: number | undefined, min: number, max: number): void {
    if (value === undefined || (min <= value && value <= max)) return;
    this.invalid(value, `must be between ${min} and ${max}, inclusive`);
  }

  /** Adds the key to `seen`, and reports the value if the key was there already. */
  unique<Key>(key: Key, seen: Set<Key>, value: unknown = key): void {
    if (seen.has(key)) this.duplicate(value);
    seen.add(key);
  }

  immutable(value: JsonValue | undefined, old: JsonValue | undefined): void {
    if (!jsonEqual(value, old)) this.invalid(value, "field is immutable");
  }

  /** Checks several fields of the struct that stands here. */
  allNonNegative<Name extends string>(
    struct: { readonly [_ in NoInfer<Name>]?: number },
    names: readonly Name[],
  ): void {
    for (const name of names) {
      if ((struct[name] ?? 0) < 0) this.at(name).nonNegative(struct[name]);
    }
  }

  forbidsAll(
    struct: Readonly<Record<string, unknown>> | undefined,
    names: readonly string[],
    detail: string,
  ): void {
    for (const name of names) if (struct?.[name] !== undefined) this.at(name).forbidden(detail);
  }

  allImmutable<Name extends string>(
    struct: { readonly [_ in NoInfer<Name>]?: JsonValue },
    old: { readonly [_ in NoInfer<Name>]?: JsonValue },
    names: readonly Name[],
  ): void {
    for (const name of names) this.at(name).immutable(struct[name], old[name]);
  }
}

/** Whether two structs agree in every field but the named ones. */
export function equalExcept<T extends Record<string, JsonValue | undefined>>(
  a: T,
  b: T,
  names: readonly (keyof T)[],
): boolean {
  return Object.keys({ ...a, ...b }).every(
    (key) => names.includes(key) || jsonEqual(a[key], b[key]),
  );
}
