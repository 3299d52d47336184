import { StoreError } from "./store.js";

// SQLite's primary result codes.
const BUSY = 5;
const CORRUPT = 11;
const NOT_A_DATABASE = 26;

export function corrupt(
  file: string,
  why: string,
  remedy = "Restore its folder from a backup, or use another state folder.",
): StoreError {
  const message = `${file} is damaged (${why}). It was left as it is. ${remedy}`;
  return new StoreError("STATE_CORRUPT", message);
}

/** Says what a failure of SQLite or of the file system means for the user. */
export function explain(error: unknown, file: string): StoreError {
  if (error instanceof StoreError) return error;
  const { message, errcode = 0 } = error as Error & { errcode?: number };
  const code = errcode & 0xff;
  if (code === CORRUPT || code === NOT_A_DATABASE) return corrupt(file, message);
  if (code === BUSY) {
    const advice = "Wait for it to finish, or use another state folder.";
    return new StoreError("STATE_LOCKED", `${file} is locked by another process. ${advice}`);
  }
  const advice = "Check its permissions and the free space on its disk, then start again.";
  return new StoreError("STATE_UNWRITABLE", `Cannot write to ${file} (${message}). ${advice}`);
}
