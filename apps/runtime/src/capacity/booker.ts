import { unlessAborted } from "@slipway/core";
import type { Pool } from "../pool/pool.js";
import type { BookingResult, BookingTask } from "./booking/book.js";
import type * as tasks from "./tasks.js";

/** Searches for slots, off the main thread. */
export type Booker = (task: BookingTask) => Promise<BookingResult>;

/** The signal ends the wait for a search. A worker cannot be interrupted, so the search runs on. */
export function bookerOn(workers: Pool, signal?: AbortSignal): Booker {
  const run = workers.tasks<typeof tasks>("capacity");
  return (task) => {
    const text = JSON.stringify(task);
    return unlessAborted(run("book", text, text.length), signal);
  };
}
