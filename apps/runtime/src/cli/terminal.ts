import picocolors from "picocolors";
import { unicodeEscape } from "../conventions/text.js";
import { writeOutput } from "./stdout.js";

/** Control characters but the newline, and the marks that reverse the direction of text. */
const UNSAFE = /(?!\n)[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** Makes users' text harmless to a terminal. Apply it before adding colours. */
export function printable(text: string): string {
  return text.replace(UNSAFE, unicodeEscape);
}

/** Colours for a stream: none in a pipe or under `NO_COLOR`, unless `FORCE_COLOR` asks. */
export function colorsFor(stream: NodeJS.WriteStream): ReturnType<typeof picocolors.createColors> {
  const { NO_COLOR, FORCE_COLOR = "0", TERM } = process.env;
  const isWanted = FORCE_COLOR !== "0" || (stream.isTTY === true && TERM !== "dumb");
  return picocolors.createColors(isWanted && !NO_COLOR);
}

/** A result, on stdout. The text must already be printable. */
export function print(text: string): void {
  writeOutput(`${text}\n`);
}

/** JSON on stdout. What `JSON.stringify` leaves unescaped is escaped too, which keeps its meaning. */
export function printJson(value: unknown, { indent = 2 } = {}): void {
  print(printable(JSON.stringify(value, null, indent)));
}

/** Progress, on stderr. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${colorsFor(process.stderr).yellow("warning:")} ${printable(text)}\n`);
}

export function complain(text: string): void {
  process.stderr.write(`${colorsFor(process.stderr).red("error:")} ${printable(text)}\n`);
}

/** Lines up plain cells in columns, as kubectl does. */
export function formatColumns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll("\n", " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, { length }] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 0, length);
    }
  }
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join("   ").trimEnd()).join("\n");
}
