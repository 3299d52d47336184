import { checkOptions } from "@slipway/core";
import { type Linked, LinkedList } from "./linked-list.js";

export type WaitOptions = Readonly<{ signal?: AbortSignal }>;

/** Throws if the options are malformed, or their signal has aborted. */
export function liveSignal(options: WaitOptions | undefined): AbortSignal | undefined {
  if (options === undefined) return undefined;
  checkOptions(options, { signal: "signal" });
  options?.signal?.throwIfAborted();
  return options?.signal;
}

/** Starts whatever may end a wait early, such as a timer. Returns a function that stops it. */
type Limit<T> = (giveUp: (value: T) => void) => () => void;

interface Waiter<T> extends Linked<Waiter<T>> {
  serve(value: T): void;
}

/**
 * Callers waiting for a value, the longest waiting first. A waiter leaves the line in the same
 * step in which its promise settles, so no value can go to one that has given up.
 */
export class Waiters<T> {
  readonly #line = new LinkedList<Waiter<T>>();

  get isEmpty(): boolean {
    return this.#line.size === 0;
  }

  /** The signal must not be aborted yet. */
  wait(signal: AbortSignal | undefined, limit?: Limit<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#line.remove(waiter);
        signal?.removeEventListener("abort", onAbort);
        stopLimit?.();
      };
      const onAbort = (): void => {
        leave();
        reject(signal?.reason);
      };
      const serve = (value: T): void => {
        leave();
        resolve(value);
      };
      const waiter: Waiter<T> = { serve, previous: undefined, next: undefined };
      const stopLimit = limit?.(serve);
      this.#line.push(waiter);
      signal?.addEventListener("abort", onAbort);
    });
  }

  serveFirst(value: T): void {
    this.#line.first?.serve(value);
  }

  serveAll(value: T): void {
    while (!this.isEmpty) this.serveFirst(value);
  }
}
