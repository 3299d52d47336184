/** Counts the work under way, so that a test can know that there is none. */
export class Activity {
  #count = 0;

  get count(): number {
    return this.#count;
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#count++;
    try {
      return await work();
    } finally {
      this.#count--;
    }
  }
}
