import { BiMultimap } from "@slipway/bimultimap";
import { type KubeObject, keyOf, nameOf, type ObjectName } from "@slipway/client";
import type { Reservation } from "../api/kinds.js";
import { poolsOf, readJobSelector } from "../api/reservation.js";

/** The keys that a change concerns. */
export type Concerned = Readonly<{ pools: string[]; jobs: string[] }>;

/** The known Reservations, by pool and by the Jobs that they select. */
export class ReservationIndex {
  readonly #byKey = new Map<string, Reservation>();
  readonly #byPool = new Map<string, Set<Reservation>>();
  readonly #jobs = new BiMultimap<ObjectName, ObjectName>();
  readonly #onChange: (concerned: Concerned) => void;

  constructor(onChange: (concerned: Concerned) => void) {
    this.#onChange = onChange;
  }

  get size(): number {
    return this.#byKey.size;
  }

  inPool(name: string): Reservation[] {
    return [...(this.#byPool.get(name) ?? [])];
  }

  selecting(job: ObjectName): Reservation[] {
    const names = this.#jobs.reverseSelect(job) ?? [];
    return names.flatMap((name) => this.#byKey.get(keyOf(name)) ?? []);
  }

  /** Takes the reply to our own write, unless the watch has been quicker. */
  advance(before: Reservation, after: Reservation): void {
    const name = nameOf(before);
    if (this.#byKey.get(keyOf(name)) === before) this.setReservation(name, after);
  }

  setReservation(name: ObjectName, current: Reservation | undefined): void {
    const key = keyOf(name);
    const previous = this.#byKey.get(key);
    if (previous?.metadata.resourceVersion === current?.metadata.resourceVersion) return;
    if (previous) this.#remove(key, previous);
    if (current) this.#add(key, current);

    const jobs = [...(this.#jobs.select(name) ?? [])];
    if (!current?.spec.jobSelector) this.#jobs.deleteSelector(name);
    else jobs.push(...this.#jobs.putSelector(name, readJobSelector(current.spec).selector).added);
    const pools = [previous, current].flatMap((it) => (it ? poolsOf(it) : []));
    this.#onChange({ pools, jobs: jobs.map(keyOf) });
  }

  setJob(name: ObjectName, job: KubeObject | undefined): void {
    if (job) this.#jobs.put(name, job.metadata.labels);
    else this.#jobs.delete(name);
  }

  #add(key: string, reservation: Reservation): void {
    this.#byKey.set(key, reservation);
    for (const pool of poolsOf(reservation)) {
      this.#byPool.set(pool, (this.#byPool.get(pool) ?? new Set()).add(reservation));
    }
  }

  #remove(key: string, reservation: Reservation): void {
    this.#byKey.delete(key);
    for (const pool of poolsOf(reservation)) {
      const members = this.#byPool.get(pool);
      members?.delete(reservation);
      if (members?.size === 0) this.#byPool.delete(pool);
    }
  }
}
