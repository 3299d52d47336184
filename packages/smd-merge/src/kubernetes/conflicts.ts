import { type JsonValue, SlipwayError } from "@slipway/core";
import type { Conflict } from "../errors.js";
import { goQuote } from "../fields/format.js";
import { compareStrings } from "../fields/path.js";
import { Locator } from "./locator.js";
import type { Entries, Entry, Owner } from "./managed-fields.js";

declare module "@slipway/core" {
  interface ErrorsByCode {
    APPLY_CONFLICT: ApplyConflictError;
  }
}

/** A field, its owner and the two values. A value is undefined where its object has no such path. */
export interface ApplyConflict extends Conflict, Owner {
  /** As in the causes of a server's answer: `conflict with "hpa" using apps/v1`. */
  readonly message: string;
  readonly live: JsonValue | undefined;
  readonly applied: JsonValue | undefined;
}

/** Other managers own fields that this apply would change. The message is Kubernetes' own. */
export class ApplyConflictError extends SlipwayError<"APPLY_CONFLICT"> {
  override readonly name = "ApplyConflictError";
  readonly conflicts: readonly ApplyConflict[];

  constructor(conflicts: readonly ApplyConflict[]) {
    super("APPLY_CONFLICT", summarize(conflicts));
    this.conflicts = conflicts;
  }
}

/** Turns conflicts that name their managers by id into those that callers see. */
export function describeConflicts(
  conflicts: readonly Conflict[],
  entries: Entries,
  live: JsonValue,
  config: JsonValue,
): ApplyConflict[] {
  const locator = new Locator();
  const sorted = conflicts.toSorted((a, b) => compareStrings(a.manager, b.manager));
  return sorted.map(({ manager: id, path, elements }) => {
    const { owner } = entries.get(id) as Entry;
    return {
      ...owner,
      path,
      elements,
      message: `conflict with ${formatOwner(owner)}`,
      live: locator.find(live, elements),
      applied: locator.find(config, elements),
    };
  });
}

function formatOwner({ manager, operation, subresource, apiVersion }: Owner): string {
  const through = subresource ? ` with subresource ${goQuote(subresource)}` : "";
  return goQuote(manager) + through + (operation === "Update" ? ` using ${apiVersion}` : "");
}

function summarize(conflicts: readonly ApplyConflict[]): string {
  const [first] = conflicts;
  if (first !== undefined && conflicts.length === 1) {
    return `Apply failed with 1 conflict: ${first.message}: ${first.path}`;
  }
  const lines = conflicts.map((conflict, index) => {
    const isSameOwner = conflict.message === conflicts[index - 1]?.message;
    const heading = isSameOwner ? "" : `conflicts with ${formatOwner(conflict)}:\n`;
    return `${heading}- ${conflict.path}`;
  });
  return `Apply failed with ${conflicts.length} conflicts: ${lines.join("\n")}`;
}
