/** Bounds the recursion, and the work that a cycle or heavily shared parts could cause. */
const MAX_CONTAINERS = 1000;

/**
 * A deep copy. Plain data is copied here, since each call of `structuredClone` has a fixed cost
 * several times that of a whole queue operation. Anything else, or anything large, is left to it.
 */
export function deepCopy<T>(value: T): T {
  const copier = new PlainCopier();
  const copy = copier.copy(value);
  return copier.gaveUp ? structuredClone(value) : (copy as T);
}

class PlainCopier {
  gaveUp = false;
  #containers = 0;

  copy(value: unknown): unknown {
    if (typeof value === "function") return this.#giveUp();
    if (typeof value !== "object" || value === null) return value;
    if (this.gaveUp || ++this.#containers > MAX_CONTAINERS) return this.#giveUp();
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Array.prototype) return (value as unknown[]).map((item) => this.copy(item));
    if (prototype !== Object.prototype) return this.#giveUp();

    // Spreading makes every key an own one, so assigning to `__proto__` below is safe.
    const copy: Record<string, unknown> = { ...value };
    for (const key in copy) {
      const item = copy[key];
      if (typeof item === "object" || typeof item === "function") copy[key] = this.copy(item);
    }
    return copy;
  }

  #giveUp(): undefined {
    this.gaveUp = true;
  }
}
