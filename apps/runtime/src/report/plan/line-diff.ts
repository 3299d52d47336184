import type { JsonValue } from "@slipway/core";
import { structuredPatch } from "diff";
import { dump } from "js-yaml";
import { unicodeEscape } from "../../conventions/text.js";
import { aroundDifference } from "./long-lines.js";

/** Past this many edits a diff of lines is slow to find, and no easier to read than both texts. */
const MAX_EDITS = 2000;
const NO_NEWLINE = "\\ No newline at the end";
/** Characters that look like a space, or like nothing. */
const LOOKALIKES = /(?! )[\p{Zs}\p{Zl}\p{Zp}\p{Cf}]/gu;

/** The lines of two values that differ, each behind `+` or `-`, and some context behind a space. */
export function lineDiff(from: JsonValue | undefined, to: JsonValue | undefined): string[] {
  const before = linesOf(from, to);
  const after = linesOf(to, from);
  const lines = hunksOf(before, after) ?? [
    ...before.map((line) => `-${line}`),
    ...after.map((line) => `+${line}`),
  ];
  return narrowed(lines).map((line) => line[0] + withVisibleBlanks(line.slice(1)));
}

function hunksOf(before: readonly string[], after: readonly string[]): string[] | undefined {
  if (before.length === 0 || after.length === 0) return undefined;
  const options = { context: 2, maxEditLength: MAX_EDITS };
  const patch = structuredPatch("", "", textOf(before), textOf(after), "", "", options);
  if (!patch?.hunks.length) return undefined;
  return patch.hunks.flatMap(({ lines }, index) => (index === 0 ? lines : [" …", ...lines]));
}

function linesOf(value: JsonValue | undefined, other: JsonValue | undefined): string[] {
  if (value === undefined) return [];
  const text = typeof value === "string" ? value : dump(value, { lineWidth: -1, noRefs: true });
  const lines = text.replace(/\n$/, "").split("\n");
  const lacksNewline = !text.endsWith("\n") && typeof other === "string" && other.endsWith("\n");
  return lacksNewline ? [...lines, NO_NEWLINE] : lines;
}

function textOf(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}

/** Pairs each removed line with the added one in its place, and drops most of what they share. */
function narrowed(lines: readonly string[]): string[] {
  const result = [...lines];
  let removed: number[] = [];
  let paired = 0;
  for (const [index, line] of lines.entries()) {
    if (!line.startsWith("+") && !lines[index - 1]?.startsWith("-")) [removed, paired] = [[], 0];
    if (line.startsWith("-")) removed.push(index);
    const partner = line.startsWith("+") ? removed[paired++] : undefined;
    if (partner === undefined) continue;
    const [before, after] = aroundDifference(lines[partner]?.slice(1) ?? "", line.slice(1));
    result[partner] = `-${before}`;
    result[index] = `+${after}`;
  }
  return result;
}

/** A tab becomes `⇥`, a space at the end `·`, and what only looks like a space its code. */
export function withVisibleBlanks(line: string): string {
  let end = line.length;
  while (line[end - 1] === " ") end--;
  return (line.slice(0, end) + "·".repeat(line.length - end))
    .replaceAll("\t", "⇥   ")
    .replace(LOOKALIKES, unicodeEscape);
}
