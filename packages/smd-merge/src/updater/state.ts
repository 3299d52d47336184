import { checkFieldSet, type FieldSet } from "../fields/field-set.js";
import { checkWriteOptions } from "../options.js";
import type { TypedValue } from "../typed/typed-value.js";

export interface Ownership {
  /** The version that the manager last wrote, in whose terms `fields` are given. */
  readonly version: string;
  /** Whether its last write was an apply. */
  readonly applied: boolean;
  readonly fields: FieldSet;
}

/** By name. A manager that owns nothing is not listed. */
export type Managers = ReadonlyMap<string, Ownership>;

export interface State {
  /** In the version of the write. Its value is null before the first one. */
  readonly object: TypedValue;
  readonly managers: Managers;
}

/** Gives the object in another version, or undefined if that version no longer exists. */
export type Converter = (object: TypedValue, from: string, to: string) => TypedValue | undefined;

export interface WriteOptions {
  readonly manager: string;
  /** The version of the objects given. Default: `v1`. */
  readonly version?: string;
  /** Default: every version has the same shape. */
  readonly convert?: Converter;
  /** Narrows fields to those that are tracked. Nobody comes to own the rest or conflicts on them. */
  readonly tracked?: (fields: FieldSet, version: string) => FieldSet;
}

/** The options of one write, with their defaults filled in. */
export type Write = Required<WriteOptions>;

export function toWrite(options: WriteOptions): Write {
  checkWriteOptions(options);
  const { manager, version = "v1", convert, tracked } = options;
  return {
    manager,
    version,
    convert: (object, from, to) => (convert && from !== to ? convert(object, from, to) : object),
    tracked: (fields, inVersion) => {
      const narrowed = tracked ? tracked(fields, inVersion) : fields;
      checkFieldSet(narrowed);
      return narrowed;
    },
  };
}
