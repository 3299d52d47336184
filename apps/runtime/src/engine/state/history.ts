import { expired } from "../../conventions/api-errors.js";
import type { Change } from "./collection.js";

const MAX_CHANGES = 10_000;
/** Counts superseded objects only, since the current ones are in memory anyway. */
const MAX_BYTES = 32 * 1024 * 1024;

/** The latest changes, from which watches resume and paged lists rebuild their snapshot. */
export class History {
  /** By revision. Revisions have no gaps. */
  readonly #changes = new Map<number, Change>();
  /** The newest change that each storage has lost. A quiet storage thus stays resumable. */
  readonly #forgotten = new Map<string, number>();
  #startedAt: number;
  #oldest: number;
  #bytes = 0;

  constructor(revision: number) {
    this.#startedAt = revision;
    this.#oldest = revision + 1;
  }

  add(change: Change): void {
    this.#changes.set(change.revision, change);
    this.#bytes += change.previous?.json.length ?? 0;
    while (this.#changes.size > MAX_CHANGES || this.#bytes > MAX_BYTES) {
      const { storage, revision, previous } = this.#changes.get(this.#oldest++) as Change;
      this.#changes.delete(revision);
      this.#forgotten.set(storage, revision);
      this.#bytes -= previous?.json.length ?? 0;
    }
  }

  /** As after a restart, nothing can resume from before this revision. */
  forget(revision: number): void {
    this.#startedAt = revision;
  }

  /** A storage's changes after a revision, oldest first. Throws `Expired` if any is lost. */
  since(storage: string, revision: number): Change[] {
    const horizon = Math.max(this.#forgotten.get(storage) ?? 0, this.#startedAt);
    if (revision < horizon) throw expired(`too old resource version: ${revision} (${horizon})`);
    const changes: Change[] = [];
    for (let next = Math.max(revision + 1, this.#oldest); ; next++) {
      const change = this.#changes.get(next);
      if (!change) return changes;
      if (change.storage === storage) changes.push(change);
    }
  }
}
