/** A body that has not arrived whole. Calling it refuses the request, and drops what has arrived. */
type Upload = () => void;

/**
 * The bytes of request bodies that the server may hold at once. When room is short, the uploads
 * that have been silent for longest give way, so that stalled clients cannot shut out the rest.
 */
export class BodyBudget {
  #remaining: number;
  /** In the order in which they were last heard from. */
  readonly #uploads = new Set<Upload>();

  constructor(bytes: number) {
    this.#remaining = bytes;
  }

  /** May refuse any upload, this one last. A refused upload must call `finish` and `give`. */
  take(upload: Upload, bytes: number): void {
    this.#uploads.delete(upload);
    this.#uploads.add(upload);
    this.#remaining -= bytes;
    while (this.#remaining < 0 && this.#uploads.has(upload)) this.shed();
  }

  /** The body has arrived, or never will. */
  finish(upload: Upload): void {
    this.#uploads.delete(upload);
  }

  give(bytes: number): void {
    this.#remaining += bytes;
  }

  /** Refuses the upload that has been silent for longest. Returns whether there was one. */
  shed(): boolean {
    const [quietest] = this.#uploads;
    quietest?.();
    return quietest !== undefined;
  }
}
