import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

/** Every line of a file, blank ones too. A `.gz` file is unpacked first. */
export function readLines(path: string): string[] {
  const bytes = readFileSync(path);
  return (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString().split("\n");
}

export function readJsonLines<Value>(path: string): Value[] {
  const lines = readLines(path).filter((line) => line.trim() !== "");
  return lines.map((line) => JSON.parse(line));
}

export function writeJsonLines(path: string, values: readonly object[]): void {
  writeFileSync(path, values.map((value) => `${JSON.stringify(value)}\n`).join(""));
}
