import { BiMultimap, parseKey } from "@slipway/bimultimap";
import { keyOf, type ObjectName } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import type { Cache } from "@slipway/controller";
import { RESERVATIONS, type Reservation } from "../api/kinds.js";
import { readJobSelector } from "../api/reservation.js";

/** Which Reservations select which Jobs. It follows the cache. */
export class JobIndex {
  readonly #reservations = new Map<string, Reservation>();
  readonly #links = new BiMultimap<ObjectName, ObjectName>();

  /** `onConcerned` hears each Job that has changed, or whose Reservations have. */
  constructor(cache: Cache, onConcerned: (job: ObjectName) => void) {
    cache(RESERVATIONS).subscribe(({ key, current }) => {
      for (const job of this.#setReservation(key, current)) onConcerned(job);
    });
    cache(Job).subscribe(({ key, current }) => {
      const name = parseKey(key);
      if (current) this.#links.put(name, current.metadata.labels);
      else this.#links.delete(name);
      onConcerned(name);
    });
  }

  selecting(job: ObjectName): Reservation[] {
    const names = this.#links.reverseSelect(job) ?? [];
    return names.flatMap((name) => this.#reservations.get(keyOf(name)) ?? []);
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
    const { added } = this.#links.putSelector(name, readJobSelector(current.spec).selector);
    return [...before, ...added];
  }
}
