export {
  type Conflict,
  ConflictError,
  MergeError,
  type Problem,
  ValidationError,
} from "./errors.js";
export { FieldSet } from "./fields/field-set.js";
export { formatFieldsV1Key, parseFieldsV1Key } from "./fields/fields-v1.js";
export { formatPath } from "./fields/format.js";
export type { KeyField, Path, PathElement } from "./fields/path.js";
export type { SchemaDefinition, TypeDefinition, TypeReference } from "./schema/definition.js";
export { deducedType, MergeType, Schema } from "./typed/schema.js";
export { type Comparison, TypedValue } from "./typed/typed-value.js";
export type { Converter, Managers, Ownership, State, WriteOptions } from "./updater/state.js";
export { apply, update } from "./updater/updater.js";
