import type { JsonValue } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import { MAX_DEPTH, MAX_MANAGED_DEPTH } from "../../conventions/limits.js";

/** A schema's bounds are doubles in Kubernetes too, and are often the limits of an int64. */
const SCHEMA_BOUNDS = new Set(["minimum", "maximum"]);

/** Where `metadata.managedFields[n]` lies. */
const ENTRY_DEPTH = 3;

/** Throws a `BadRequest` for a number that a double cannot hold exactly, and for nesting too deep. */
export function checkLimits(
  value: JsonValue,
  depth: number,
  mayRound: boolean,
  maxDepth = MAX_DEPTH,
): void {
  if (typeof value === "number") {
    const size = Math.abs(value);
    const isRounded = size > Number.MAX_SAFE_INTEGER && size <= 2 ** 63;
    if ((isRounded && !mayRound) || size === Number.POSITIVE_INFINITY) {
      throw badRequest(
        `the number ${value} is beyond 2^53 and cannot be kept exactly: use a string`,
      );
    }
  }
  if (typeof value !== "object" || value === null) return;
  if (depth >= maxDepth) throw badRequest(`the object nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) {
    for (const item of value) checkLimits(item, depth + 1, false, maxDepth);
    return;
  }
  for (const key in value) {
    const item = value[key] as JsonValue;
    if (typeof item === "string") continue;
    const isOwnership = depth === ENTRY_DEPTH && key === "fieldsV1";
    checkLimits(
      item,
      depth + 1,
      SCHEMA_BOUNDS.has(key),
      isOwnership ? MAX_MANAGED_DEPTH : maxDepth,
    );
  }
}
