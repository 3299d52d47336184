import { statSync } from "node:fs";
import { join } from "node:path";
import { corrupt } from "./errors.js";
import { StoreError } from "./store.js";

/** SQLite's smallest page. */
const MIN_FILE_BYTES = 512;

export function stateFileOf(folder: string): string {
  return join(folder, "state.db");
}

/** SQLite's write-ahead log, which outlasts the file's owner only if that was killed. */
export function logOf(stateFile: string): string {
  return `${stateFile}-wal`;
}

/** Undefined if there is no such file. It is not opened: closing it would drop our own lock. */
export function sizeOf(file: string): number | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false })?.size;
  } catch (error) {
    throw new StoreError("STATE_UNWRITABLE", `Cannot open ${file}: ${(error as Error).message}`);
  }
}

/** False for a new folder. Refuses what SQLite would take for a new file, and delete the log of. */
export function hasState(stateFile: string): boolean {
  // In this order, since another process may be creating the file and then its log.
  const hasLog = Boolean(sizeOf(logOf(stateFile)));
  const size = sizeOf(stateFile);
  if (size === undefined && hasLog) throw corrupt(stateFile, "it is missing, but its log is there");
  if (size === undefined) return false;
  if (size < MIN_FILE_BYTES) {
    throw corrupt(stateFile, size === 0 ? "it is empty" : "it is cut short");
  }
  return true;
}
