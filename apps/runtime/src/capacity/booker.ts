import type { Pool } from "../pool/pool.js";
import type { BookingResult, BookingTask } from "./booking/book.js";
import type * as tasks from "./tasks.js";

/** Searches for slots, off the main thread. */
export type Booker = (task: BookingTask) => Promise<BookingResult>;

export function bookerOn(workers: Pool): Booker {
  const run = workers.tasks<typeof tasks>("capacity");
  return (task) => {
    const text = JSON.stringify(task);
    return run("book", text, text.length);
  };
}
