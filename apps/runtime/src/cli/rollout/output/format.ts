import type { JsonValue } from "@slipway/core";
import { aroundDifference } from "../../../report/plan/long-lines.js";
import {
  type Conflict,
  type ObjectResult,
  type Outcome,
  titleOf,
} from "../../../rollout/report.js";
import { type colorsFor, printable } from "../../terminal.js";

export type Colors = ReturnType<typeof colorsFor>;

const MAX_VALUE_LENGTH = 200;

const TINTS = {
  created: "green",
  changed: "yellow",
  unchanged: "dim",
  deleted: "red",
  kept: "cyan",
  conflict: "magenta",
  failed: "red",
  blocked: "red",
  skipped: "dim",
} as const;

export const CONFLICT_ADVICE =
  "Remove those fields from the manifests, take them with --on-conflict force, " +
  "or leave them to their owners with --on-conflict yield. " +
  "To take over from a tool that you are leaving, add --adopt and its name.";

/** Users' text, made safe to stand in one line. */
export function inline(text: string): string {
  return printable(text.replace(/\s*\n\s*/g, " "));
}

function tinted(outcome: Outcome, text: string, colors: Colors): string {
  return colors[TINTS[outcome]](text);
}

export function briefValue(value: JsonValue | undefined, maxLength = MAX_VALUE_LENGTH): string {
  return brief(textOf(value), maxLength);
}

function textOf(value: JsonValue | undefined): string {
  return JSON.stringify(value) ?? "nothing";
}

function brief(text: string, maxLength = MAX_VALUE_LENGTH): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
}

export function describeConflict({ path, owner, live, applied, resolution }: Conflict): string {
  const verb = { fail: "is owned by", force: "is taken from", yield: "is left to" }[resolution];
  const [theirs, ours] = aroundDifference(textOf(live), textOf(applied));
  const values = `it is ${brief(theirs)}, and the manifest has ${brief(ours)}`;
  return inline(`${path} ${verb} ${owner}: ${values}`);
}

/** `web.yaml:12: `, or nothing. */
export function placePrefix({ file, line }: ObjectResult): string {
  return file === undefined ? "" : `${file}:${line}: `;
}

export function resultLine(result: ObjectResult, colors: Colors): string {
  const { outcome, message, replaced, hook } = result;
  // The cause of a failure goes to stderr.
  const remarks = [hook && `${hook} hook`, replaced && "replaced", outcome !== "failed" && message];
  const remark = remarks.filter(Boolean).join(": ");
  const aside = remark ? colors.dim(` (${inline(remark)})`) : "";
  return `${tinted(outcome, outcome.padEnd(9), colors)} ${inline(titleOf(result))}${aside}`;
}

/** `3 created, 1 failed`. */
export function tally(results: readonly ObjectResult[], colors: Colors): string {
  const counts = (Object.keys(TINTS) as Outcome[]).flatMap((outcome) => {
    const count = results.filter((result) => result.outcome === outcome).length;
    return count > 0 ? tinted(outcome, `${count} ${outcome}`, colors) : [];
  });
  return counts.join(", ") || "No objects";
}

/** A container's own lines, set apart so that none can pass for ours. */
export function logLines(logs: readonly string[]): string[] {
  return logs.map((line) => `    | ${inline(line)}`);
}
