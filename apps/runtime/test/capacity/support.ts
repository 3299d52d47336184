import { Event, Job } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished } from "vitest";
import { POOLS, RESERVATIONS } from "../../dist/capacity/api/kinds.js";
import { capacityControllers } from "../../dist/capacity/controller/controller.js";
import { runInBackground } from "../../dist/control-plane/background.js";
import { openEmbedded } from "../../dist/control-plane/embedded.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { startControlPlane } from "../../dist/index.js";
import { eventually } from "../support/cli.ts";

export const HOUR = 3_600_000;

/** A Monday, at midnight UTC. */
export const EPOCH = Date.parse("2030-01-07T00:00:00Z");

/** Over before `EPOCH`, though as text it looks later. */
export const ZONED_WINDOW = {
  start: "2030-01-07T01:00:00+09:00",
  end: "2030-01-07T02:00:00+09:00",
};

const RESOURCES = { CapacityPool: POOLS, Reservation: RESERVATIONS, Job: Job };

/** The time so many hours after `EPOCH`. */
export function hour(count, epoch = EPOCH) {
  return new Date(epoch + count * HOUR).toISOString().replace(".000", "");
}

export function between(start, end) {
  return { start: hour(start), end: hour(end) };
}

export function pool(spec = {}, name = "gpus") {
  const head = { apiVersion: "slipway.dev/v1alpha1", kind: "CapacityPool" };
  return { ...head, metadata: { name }, spec: { capacity: { gpu: "8" }, ...spec } };
}

export function reservation(name, spec = {}, namespace = "default") {
  return {
    apiVersion: "slipway.dev/v1alpha1",
    kind: "Reservation",
    metadata: { name, namespace },
    spec: { pool: "gpus", resources: { gpu: "8" }, duration: "2h", ...spec },
  };
}

export function job(name, { labels = { run: name }, pod, namespace = "default", ...spec } = {}) {
  const containers = [{ name: "main", image: "example" }];
  const template = { spec: { restartPolicy: "Never", containers, ...pod } };
  const metadata = { name, namespace, labels };
  return { apiVersion: "batch/v1", kind: "Job", metadata, spec: { template, ...spec } };
}

/** Shorthands for the objects of one namespace. */
export function handsOn(cluster, namespace = "default") {
  const get = (kind, name) => cluster.get(RESOURCES[kind], { namespace, name });
  const put = (object, options) =>
    cluster.apply(RESOURCES[object.kind], object, { fieldManager: "test", ...options });

  /** Waits until the object matches, and gives it. */
  const until = (kind, name, expected) =>
    eventually(async () => {
      const object = await get(kind, name);
      expect(object).toMatchObject(expected);
      return object;
    });

  /** Applies a Reservation, and gives its status once that generation is answered. */
  async function book(name, spec) {
    const { metadata } = await put(reservation(name, spec, namespace));
    const status = { observedGeneration: metadata.generation };
    return summary(await until("Reservation", name, { status }));
  }

  return {
    get,
    put,
    until,
    book,
    remove: (kind, name) => cluster.delete(RESOURCES[kind], { namespace, name }),
    reaches: async (name, status) => summary(await until("Reservation", name, { status })),
    statusOf: async (name) => summary(await get("Reservation", name)),
    async warnings() {
      const { items } = await cluster.list(Event, { namespace });
      return items.filter(({ source }) => source?.component === "slipway-capacity");
    },
  };
}

export function summary({ status: { phase, windows, conditions } }) {
  const [{ status: ready, reason, message }] = conditions;
  return { phase, windows, ready, reason, message };
}

/** A control plane for the current test, whose clock stands at `EPOCH` until it is moved. */
export async function startBooking(poolSpec, options = {}) {
  const clock = new ManualClock(EPOCH);
  const errors = [];
  const onError = (error) => errors.push(error);
  const embedded = await openEmbedded({ pool: sharedPool(), clock, onError, ...options });
  onTestFinished(async () => {
    await embedded.close();
    expect(errors).toEqual([]);
  });
  const hands = handsOn(embedded.cluster);
  if (poolSpec !== null) await hands.put(pool(poolSpec));
  return {
    ...embedded,
    ...hands,
    clock,
    errors,
    moveTo: (hours) => clock.advance(EPOCH + hours * HOUR - clock.now()),
    async idle() {
      await new Promise((resolve) => setImmediate(resolve));
      await eventually(() => expect(embedded.backlog()).toBe(0));
    },
  };
}

/** A control plane on virtual time, from `EPOCH` on, for the current test. */
export async function startPool(poolSpec, options = {}) {
  const plane = await startControlPlane({ virtualTime: new Date(EPOCH), ...options });
  onTestFinished(() => plane.stop());
  const hands = handsOn(plane.cluster);
  /** Applies the objects one after another, each once the last has had its effect. */
  async function put(...objects) {
    for (const object of objects) {
      await hands.put(object, { force: true });
      await plane.settled();
    }
  }
  await put(pool(poolSpec));
  return {
    ...hands,
    plane,
    cluster: plane.cluster,
    put,
    async book(name, spec, namespace = "default") {
      await put(reservation(name, spec, namespace));
      return summary(await plane.cluster.get(RESERVATIONS, { namespace, name }));
    },
    async remove(kind, name) {
      await hands.remove(kind, name);
      await plane.settled();
    },
    moveTo: (hours) => plane.advance(EPOCH + hours * HOUR - plane.clock.now()),
  };
}

/** The capacity controllers, apart from any control plane. */
export function startController({ workers = sharedPool(), ...options }) {
  return runInBackground(capacityControllers({ workers }), options);
}
