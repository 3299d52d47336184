export { adopt } from "./adopt.js";
export { type ApplyConflict, ApplyConflictError } from "./conflicts.js";
export { diff, extract, type FieldChange, type OwnedField, omit, owners } from "./inspect.js";
export type { Owner } from "./managed-fields.js";
export { schemasFromCrd } from "./schemas/crd.js";
export { schemasFromOpenApi } from "./schemas/openapi.js";
export { deducedSchemas, type Schemas } from "./schemas/schemas.js";
export type { WriteOptions } from "./tracker.js";
export { type ApplyOptions, apply, update } from "./write.js";
