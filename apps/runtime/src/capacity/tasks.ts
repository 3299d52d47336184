// What the capacity controller runs in the pool. A ledger is far cheaper to send as JSON text.
import { type BookingResult, book as bookAll } from "./booking/book.js";

export function book(task: string): Promise<BookingResult> {
  return bookAll(JSON.parse(task));
}
