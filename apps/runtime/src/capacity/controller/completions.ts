import { isDeepStrictEqual } from "node:util";
import { type KubeObject, keyOf, nameOf, type ObjectName } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { RESERVATIONS, type Reservation } from "../api/kinds.js";
import { endOf, hasEnded } from "../jobs/job-state.js";
import { JobIndex } from "./job-index.js";

/** Follows the Jobs of Reservations that have `releaseWhenDone`. */
export class Completions {
  readonly #context: SetupContext;
  readonly #index = new JobIndex();
  /** By Reservation: when a Job of it last finished. It is kept, since a TTL may remove the Job at once. */
  readonly #lastEnds = new Map<string, number>();

  /** `onProgress` hears each Reservation that may have one Job fewer to wait for. */
  constructor(context: SetupContext, onProgress: (reservation: Reservation) => void) {
    this.#context = context;
    // This must be heard before the index, which notes the ends of the Jobs that are selected now.
    context.cache(RESERVATIONS).subscribe(({ key, previous, current }) => {
      const isSame = previous?.metadata.uid === current?.metadata.uid;
      const selectsSame = isDeepStrictEqual(previous?.spec.jobSelector, current?.spec.jobSelector);
      if (!isSame || !selectsSame) this.#lastEnds.delete(key);
    });
    this.#index.follow(context.cache, (job, dropped) => {
      for (const reservation of [...dropped, ...this.#noteEnd(job)]) {
        if (reservation.spec.releaseWhenDone) onProgress(reservation);
      }
    });
  }

  /** When the last of its Jobs finished, in epoch ms. Undefined unless there was one, and all have. */
  finishedAt(reservation: Reservation): number | undefined {
    const name = nameOf(reservation);
    for (const selected of this.#index.selected(name)) {
      const job = this.#context.cache(Job).get(selected);
      if (job && !hasEnded(job)) return undefined;
    }
    return this.#lastEnds.get(keyOf(name));
  }

  /** Gives the Job's Reservations, if it has ended. */
  #noteEnd(name: ObjectName): Reservation[] {
    const { cache, clock } = this.#context;
    const job: KubeObject | undefined = cache(Job).get(name);
    const end = job && endOf(job);
    if (!end) return [];
    const endedAt = Date.parse(end.lastTransitionTime ?? "") || clock.now();
    const reservations = this.#index.selecting(name);
    for (const key of reservations.map((it) => keyOf(nameOf(it)))) {
      this.#lastEnds.set(key, Math.max(endedAt, this.#lastEnds.get(key) ?? 0));
    }
    return reservations;
  }
}
