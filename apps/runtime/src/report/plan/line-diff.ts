import type { JsonValue } from "@slipway/core";
import { structuredPatch } from "diff";
import { dump } from "js-yaml";

/** Past this many edits a diff of lines is slow to find, and no easier to read than both texts. */
const MAX_EDITS = 2000;

/** The lines of two values that differ, each behind `+` or `-`, and some context behind a space. */
export function lineDiff(from: JsonValue | undefined, to: JsonValue | undefined): string[] {
  const [before, after] = [linesOf(from), linesOf(to)];
  const whole = () => [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  if (before.length === 0 || after.length === 0) return whole();
  const options = { context: 2, maxEditLength: MAX_EDITS };
  const patch = structuredPatch("", "", textOf(before), textOf(after), "", "", options);
  if (!patch?.hunks.length) return whole();
  return patch.hunks.flatMap(({ lines }, index) => (index === 0 ? lines : [" …", ...lines]));
}

function linesOf(value: JsonValue | undefined): string[] {
  if (value === undefined) return [];
  const text = typeof value === "string" ? value : dump(value, { lineWidth: -1, noRefs: true });
  return text.replace(/\n$/, "").replaceAll("\t", "    ").split("\n");
}

function textOf(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}
