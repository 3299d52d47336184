import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { requestHash } from "../../dist/capacity/api/reservation.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { HOUR, hour, startController } from "./support.ts";

/** Far enough ahead that no window opens while the test runs. */
const START = Date.parse("2090-01-02T00:00:00Z");
const HOURS = 400;

export const POOL_SPEC = {
  capacity: { gpu: 8, cpu: 16 },
  maintenance: [{ start: hour(10, START), end: hour(12, START), resources: { gpu: 5 } }],
};

const SHARE = { peak: { gpu: 7 }, average: { gpu: 4 }, windowHours: 6 };

export const SHARED_POOL_SPEC = {
  ...POOL_SPEC,
  policy: {
    shares: [
      {
        namespaces: ["*"],
        peak: SHARE.peak,
        average: SHARE.average,
        window: `${SHARE.windowHours}h`,
      },
    ],
  },
};

/** The hours in which one team's bookings pass the peak, or that begin a stretch which passes the average. */
export function hoursOverShare(bookings) {
  const gpusAt = (time) =>
    [...bookings].reduce((sum, { resources, windows }) => {
      const open = windows.filter(({ start, end }) => start <= time && time < end);
      return sum + open.length * resources.gpu;
    }, 0);
  const use = Array.from({ length: HOURS }, (_, index) => gpusAt(hour(index, START)));
  return use.flatMap((gpus, index) => {
    const sum = use.slice(index, index + SHARE.windowHours).reduce((a, b) => a + b);
    return gpus > SHARE.peak.gpu || sum > SHARE.average.gpu * SHARE.windowHours ? [index] : [];
  });
}

/** Gives whole numbers below a bound, from a Lehmer generator. */
export function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
}

/** Requests that compete for the same day or so. */
export function randomSpec(random, pool) {
  const from = random(20);
  const resources = { gpu: 1 + random(6), cpu: random(10) };
  const notBefore = hour(from, START);
  const timing = [
    { start: notBefore },
    { notBefore, deadline: hour(from + 4 + random(8), START) },
    { notBefore },
    { notBefore, repeat: { cron: "0 */6 * * *", count: 2 } },
  ][random(4)];
  return { pool, resources, duration: `${1 + random(4)}h`, ...timing };
}

/** Adds up every hour of every booking, and gives those in which there is too little. */
export function overbookedHours(bookings) {
  const use = Array.from({ length: HOURS }, () => ({ gpu: 0, cpu: 0 }));
  const outages = POOL_SPEC.maintenance.map(({ resources, ...window }) => {
    return { resources, windows: [window] };
  });
  for (const { resources, windows } of [...bookings, ...outages]) {
    for (const { start, end } of windows) {
      for (let time = Date.parse(start); time < Date.parse(end); time += HOUR) {
        const slot = use[(time - START) / HOUR];
        slot.gpu += resources.gpu;
        slot.cpu += resources.cpu ?? 0;
      }
    }
  }
  const { gpu, cpu } = POOL_SPEC.capacity;
  return use.flatMap((slot, index) => (slot.gpu > gpu || slot.cpu > cpu ? [index] : []));
}

/** Every list of windows that would satisfy a spec. */
export function choicesOf({ start, notBefore, deadline, duration, repeat }) {
  const hourOf = (time) => (Date.parse(time) - START) / HOUR;
  const length = Number.parseInt(duration, 10);
  const at = (from) => ({ start: hour(from, START), end: hour(from + length, START) });
  if (start) return [[at(hourOf(start))]];
  const first = hourOf(notBefore);
  if (repeat) return [[0, 6].map((offset) => at(Math.ceil(first / 6) * 6 + offset))];
  const last = (deadline ? hourOf(deadline) : HOURS) - length;
  return Array.from({ length: last - first + 1 }, (_, index) => [at(first + index)]);
}

/**
 * Follows the Reservations' history, one change at a time. Statuses are what users act on, so they
 * too must never add up to more than the pool has.
 */
export class Auditor {
  bookings = new Map();
  confirmed = 0;
  #specs = new Map();

  observe({ type, object: { metadata, spec, status } }) {
    const { uid, name } = metadata;
    this.#specs.set(uid, (this.#specs.get(uid) ?? new Map()).set(metadata.generation, spec));
    if (type === "DELETED") {
      this.bookings.delete(uid);
      return;
    }
    const held = this.bookings.get(uid);
    const { request, windows } = status ?? {};
    if (request === held?.request && isDeepStrictEqual(windows, held?.windows)) return;

    // A booking may change only to what an edit since the last one has asked for.
    const edit = [...this.#specs.get(uid)].find(([generation, asked]) => {
      return generation > (held?.generation ?? 0) && requestHash(asked) === request;
    });
    expect(edit, `${name} lost or moved its booking`).toBeDefined();
    const [generation, asked] = edit;
    expect(choicesOf(asked)).toContainEqual(windows);
    this.bookings.set(uid, { request, windows, resources: asked.resources, generation });
    this.confirmed++;
    expect(overbookedHours(this.bookings.values())).toEqual([]);
  }
}

/**
 * Keeps a controller running that hears of changes late, and dies just before or after one of its
 * writes, until `calm()`.
 */
export function runMortal(cluster, random, onError) {
  const life = { deaths: 0, conflicts: 0, calm, stop };
  let controller;
  let isCalm = false;
  const burials = [];

  function start() {
    let writesLeft = 1 + random(16);
    let isDead = false;
    function die() {
      if (isDead || isCalm) return;
      isDead = true;
      life.deaths++;
      burials.push(controller.stop());
      start();
    }
    async function replace(...args) {
      await delay(random(8));
      const isFatal = --writesLeft === 0;
      if (isFatal && random(2) === 0) die();
      try {
        return await cluster.replace(...args);
      } catch (error) {
        if (error.code === "Conflict") life.conflicts++;
        throw error;
      } finally {
        if (isFatal) die();
      }
    }
    async function* watch(...args) {
      for await (const event of cluster.watch(...args)) {
        if (!isCalm && random(12) === 0) await delay(random(40));
        yield event;
      }
    }
    const faulty = { replace, watch };
    for (const name of ["get", "list", "apply", "create"])
      faulty[name] = cluster[name].bind(cluster);
    controller = startController({ cluster: faulty, workers: sharedPool(), onError });
    controller.ready.catch((error) => isDead || isCalm || onError(error));
  }

  function calm() {
    isCalm = true;
  }

  async function stop() {
    calm();
    await Promise.all([controller.stop(), ...burials]);
  }

  start();
  return life;
}
