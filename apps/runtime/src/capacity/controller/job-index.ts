import { BiMultimap, parseKey } from "@slipway/bimultimap";
import { keyOf, type ObjectName } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import type { Cache } from "@slipway/controller";
import { RESERVATIONS, type Reservation } from "../api/kinds.js";
import { readJobSettings } from "../api/reservation.js";

/** Which Reservations select which Jobs. */
export class JobIndex {
  readonly #reservations = new Map<string, Reservation>();
  readonly #links = new BiMultimap<ObjectName, ObjectName>();

  /**
   * `onConcerned` hears each Job that has changed, or whose Reservations have. `dropped` are those that
   * selected it until it was deleted or its labels changed.
   */
  follow(cache: Cache, onConcerned: (job: ObjectName, dropped: Reservation[]) => void): void {
    cache(RESERVATIONS).subscribe(({ key, current }) => {
      for (const job of this.#setReservation(key, current)) onConcerned(job, []);
    });
    cache(Job).subscribe(({ key, current }) => {
      const name = parseKey(key);
      const before = this.selecting(name);
      if (current) this.#links.put(name, current.metadata.labels);
      else this.#links.delete(name);
      const after = this.selecting(name);
      const dropped = before.filter((reservation) => !after.includes(reservation));
      onConcerned(name, dropped);
    });
  }

  selecting(job: ObjectName): Reservation[] {
    const names = this.#links.reverseSelect(job) ?? [];
    return names.flatMap((name) => this.#reservations.get(keyOf(name)) ?? []);
  }

  selected(reservation: ObjectName): Iterable<ObjectName> {
    return this.#links.select(reservation) ?? [];
  }

  /** Gives the Jobs that it selected before, and those that it selects now. */
  #setReservation(key: string, current: Reservation | undefined): ObjectName[] {
    const name = parseKey(key);
    const before = [...(this.#links.select(name) ?? [])];
    if (!current?.spec.jobSelector) {
      this.#reservations.delete(key);
      this.#links.deleteSelector(name);
      return before;
    }
    this.#reservations.set(key, current);
    const { added } = this.#links.putSelector(name, readJobSettings(current.spec).selector);
    return [...before, ...added];
  }
}
