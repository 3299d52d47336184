import type { Header } from "../engine/stored-object.js";

/** `origin` is a phrase, such as "for Widget default/w" or "in default". */
type Family = Readonly<{ origin: string; size: number }>;

/**
 * Groups new objects by the owner that they descend from, or else by their namespace. So endless
 * children of one object stand out from one child for each of many.
 */
export class Families {
  /** By uid, for the new objects that have an owner. */
  readonly #origins = new Map<string, string>();
  readonly #sizes = new Map<string, number>();
  /** By resource. */
  readonly #largest = new Map<string, Family>();

  add(resource: string, object: Header): void {
    const origin = this.#originOf(object);
    if (object.owners?.length) this.#origins.set(object.uid, origin);
    const id = `${resource} ${origin}`;
    const size = (this.#sizes.get(id) ?? 0) + 1;
    this.#sizes.set(id, size);
    if (size > (this.largest(resource)?.size ?? 0)) this.#largest.set(resource, { origin, size });
  }

  largest(resource: string): Family | undefined {
    return this.#largest.get(resource);
  }

  #originOf({ namespace, owners: [owner] = [] }: Header): string {
    if (!owner) return `in ${namespace || "the cluster"}`;
    const path = namespace ? `${namespace}/${owner.name}` : owner.name;
    return this.#origins.get(owner.uid) ?? `for ${owner.kind} ${path}`;
  }
}
