import { Multimap } from "../multimap.js";

/** The values under which an index lists an object. It must depend on the object alone. */
export type Indexer<T> = (object: T) => readonly (string | undefined)[] | string | undefined;

type Index<T> = Readonly<{ valuesOf: (object: T) => string[]; keys: Multimap<string, string> }>;

/** Objects by key, with indexes that are built when they are first asked for. */
export class Store<T> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<string, Index<T>>();
  readonly #onError: (error: unknown) => void;

  /** `onError` hears of an indexer that throws. Its index leaves that object out. */
  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  get objects(): ReadonlyMap<string, T> {
    return this.#objects;
  }

  set(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
    for (const { valuesOf, keys } of this.#indexes.values()) {
      if (previous) for (const value of valuesOf(previous)) keys.delete(value, key);
      if (object) for (const value of valuesOf(object)) keys.add(value, key);
    }
  }

  /** The keys of the objects that the index lists under a value. */
  lookUp(name: string, indexer: Indexer<T>, value: string): ReadonlySet<string> {
    return (this.#indexes.get(name) ?? this.#build(name, indexer)).keys.get(value);
  }

  #build(name: string, indexer: Indexer<T>): Index<T> {
    const valuesOf = (object: T): string[] => {
      try {
        return [indexer(object)].flat().filter((value) => value !== undefined);
      } catch (error) {
        this.#onError(error);
        return [];
      }
    };
    const keys = new Multimap<string, string>();
    for (const [key, object] of this.#objects) {
      for (const value of valuesOf(object)) keys.add(value, key);
    }
    this.#indexes.set(name, { valuesOf, keys });
    return { valuesOf, keys };
  }
}
