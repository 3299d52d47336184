import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  rmSync,
  writeSync,
} from "node:fs";

/** Every revision takes the same room, so that a full disk cannot refuse the next. */
const DIGITS = 16;

/**
 * The revision of the last commit, in a file beside the write-ahead log. SQLite takes a damaged log
 * for one that a crash cut short, and drops the rest of it in silence. This tells the two apart.
 * The mark is written after each commit and never synced, so it can lag but never lead.
 */
export class CommitMark {
  readonly path: string;
  #descriptor: number | undefined;

  constructor(stateFile: string) {
    this.path = `${stateFile}-mark`;
  }

  /** Zero if the last owner closed the state file. */
  read(): number {
    return existsSync(this.path) ? Number(readFileSync(this.path, "latin1")) : 0;
  }

  write(revision: number): void {
    this.#descriptor ??= openSync(this.path, constants.O_WRONLY | constants.O_CREAT, 0o600);
    writeSync(this.#descriptor, `${String(revision).padStart(DIGITS, "0")}\n`, 0);
  }

  /** Only once the state file holds all that the log did. */
  remove(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    rmSync(this.path, { force: true });
  }
}
