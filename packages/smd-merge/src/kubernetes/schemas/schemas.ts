import { MergeError } from "../../errors.js";
import { deducedType, type MergeType } from "../../typed/schema.js";
import type { Identity } from "../objects.js";

/** Finds the type of a kind. To combine several sources, ask each in turn. */
export interface Schemas {
  /** Undefined if the kind is unknown, or does not exist in that version. */
  typeOf(apiVersion: string, kind: string): MergeType | undefined;
}

/** For kinds that have no schema: any field is valid, maps merge by key and lists are atomic. */
export const deducedSchemas: Schemas = { typeOf: () => deducedType };

export function requireType(schemas: Schemas, { apiVersion, kind }: Identity): MergeType {
  if (typeof schemas?.typeOf !== "function") {
    const message = 'Pass the option "schemas": builtinSchemas, schemasFromCrd(crd) or the like.';
    throw new MergeError("INVALID_OPTION", message);
  }
  const type = schemas.typeOf(apiVersion, kind);
  if (type !== undefined) return type;
  throw new MergeError(
    "UNKNOWN_TYPE",
    `There is no schema for the kind ${kind} in ${apiVersion}. Check both, or pass the schemas of its CRD.`,
  );
}
