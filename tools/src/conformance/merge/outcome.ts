import { type JsonObject, jsonEqual, SlipwayError } from "@slipway/core";
import { ConflictError, type FieldSet, formatFieldsV1Key } from "@slipway/smd-merge";

// An outcome is a case's `expect` in a form that `jsonEqual` can judge: FieldsV1 as text, since
// the order of its keys counts, and conflicts sorted, since theirs does not.

export interface RecordedConflict {
  manager: string;
  path: string;
  elements: string[];
}

export function fieldsText(fields: FieldSet): string {
  return JSON.stringify(fields.toFieldsV1());
}

export function conflictsOutcome(conflicts: RecordedConflict[]): JsonObject {
  const lines = conflicts.map(({ manager, path, elements }) =>
    JSON.stringify([manager, path, elements]),
  );
  return { conflicts: lines.sort() };
}

/** Only a deliberate error is an outcome. Any other is a fault, and fails the case. */
export function outcomeOf(run: () => JsonObject): JsonObject {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    if (!(error instanceof ConflictError)) return { error: true };
    return conflictsOutcome(
      error.conflicts.map((conflict) => ({
        ...conflict,
        elements: conflict.elements.map(formatFieldsV1Key),
      })),
    );
  }
}

export function assertOutcome(where: string, actual: JsonObject, expected: JsonObject): void {
  if (jsonEqual(actual, expected)) return;
  throw new Error(`${where}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`);
}
