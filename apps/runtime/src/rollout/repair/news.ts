import { isFailure, type ObjectResult, type Progress } from "../report.js";

/** Keeps a watch from repeating itself. All of its first pass is news. */
export class News {
  /** What has been said of each object's trouble, by id. */
  readonly #said = new Map<string, string>();
  readonly #warned = new Set<string>();
  #results: ObjectResult[] = [];
  #isFirstPass = true;

  isNew(progress: Progress): boolean {
    if (progress.type === "warning") {
      if (this.#warned.has(progress.text)) return false;
      this.#warned.add(progress.text);
    }
    if (progress.type === "finished") {
      if (!this.#isNewResult(progress.result)) return false;
      this.#results.push(progress.result);
    }
    return this.#isFirstPass || progress.type !== "begun";
  }

  /** Gives the results that were news in the pass that is over. */
  endPass(): ObjectResult[] {
    const results = this.#results;
    this.#results = [];
    this.#isFirstPass = false;
    return results;
  }

  #isNewResult(result: ObjectResult): boolean {
    const { id, outcome, message, conflicts = [] } = result;
    const standing = conflicts.filter(({ resolution }) => resolution !== "force");
    const fields = standing.map(({ path, owner }) => `${path} ${owner}`);
    const trouble = [isFailure(result) ? `${outcome} ${message}` : "", ...fields].join("\n");
    const isRepeat = trouble === (this.#said.get(id) ?? "");
    this.#said.set(id, trouble);
    const isWritten = outcome !== "unchanged" && !isFailure(result);
    return this.#isFirstPass || isWritten || !isRepeat;
  }
}
