export interface Linked<T> {
  previous: T | undefined;
  next: T | undefined;
}

/**
 * A queue whose items carry their own links, so that any of them leaves in O(1).
 * A `Set` will not do: finding its first item slows down as deleted ones pile up before it.
 */
export class LinkedList<T extends Linked<T>> {
  first: T | undefined;
  size = 0;
  #last: T | undefined;

  /** The item must not be in any list. */
  push(item: T): void {
    item.previous = this.#last;
    if (this.#last) this.#last.next = item;
    else this.first = item;
    this.#last = item;
    this.size++;
  }

  /** The item must be in this list. */
  remove(item: T): void {
    const { previous, next } = item;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    item.previous = undefined;
    item.next = undefined;
    this.size--;
  }

  /** A snapshot, front first. */
  toArray(): T[] {
    const items: T[] = [];
    for (let item = this.first; item; item = item.next) items.push(item);
    return items;
  }
}
