import type { JsonValue } from "@slipway/core";
import { lineDiff, withVisibleBlanks } from "../../../report/plan/line-diff.js";
import type { Change } from "../../../rollout/plan/plan-data.js";
import { printable } from "../../terminal.js";
import { type Colors, inline } from "./format.js";

/** A longer value goes below its path. */
const MAX_INLINE_LENGTH = 60;
const SIGNS = { added: "+", modified: "~", removed: "-" } as const;

function signed(line: string, colors: Colors): string {
  const tints = { "+": colors.green, "-": colors.red, "~": colors.yellow };
  return (tints[line[0] as keyof typeof tints] ?? colors.dim)(printable(line));
}

function fitsInline(value: JsonValue | undefined): boolean {
  return (JSON.stringify(value) ?? "").length <= MAX_INLINE_LENGTH;
}

/** One field's change, in at most `maxLines` lines below its path. */
export function changeLines(change: Change, manager: string, colors: Colors, maxLines = Infinity) {
  const { path, before, after } = change;
  const others = change.owners.filter((owner) => owner !== manager);
  const owned = others.length > 0 ? colors.dim(inline(` (owned by ${others.join(", ")})`)) : "";
  const heading = `${SIGNS[change.change]} ${inline(path)}${change.reordered ? " (reordered)" : ""}:`;
  if (fitsInline(before) && fitsInline(after)) {
    const values = [before, after]
      .filter((it) => it !== undefined)
      .map((it) => withVisibleBlanks(JSON.stringify(it)));
    return [signed(`${heading} ${values.join(" → ")}`, colors) + owned];
  }
  const lines = lineDiff(before, after);
  const shown = lines.slice(0, maxLines).map((line) => `${line[0]} ${line.slice(1)}`);
  if (lines.length > maxLines) shown.push(`… ${lines.length - maxLines} more lines, in -o json`);
  return [signed(heading, colors) + owned, ...shown.map((line) => `    ${signed(line, colors)}`)];
}
