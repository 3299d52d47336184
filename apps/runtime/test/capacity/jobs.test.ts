import { Job } from "@slipway/client/kinds";
import { expect, onTestFinished, test } from "vitest";
import { RESERVATIONS } from "../../dist/capacity/api/kinds.js";
import { excessOf } from "../../dist/capacity/jobs/demand.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { eventually } from "../support/cli.ts";
import {
  HOUR,
  hour,
  job,
  reservation,
  startBooking,
  startController,
  ZONED_WINDOW,
} from "./support.ts";

const selecting = (run) => ({ jobSelector: { matchLabels: { run } } });
const suspended = (suspend) => ({ spec: { suspend } });

function resume(cluster, name) {
  const patch = { type: "merge", body: suspended(false) };
  return cluster.patch(Job, { namespace: "default", name }, patch, { fieldManager: "kubectl" });
}

test("a selected Job runs in each window, and only then", async () => {
  const { book, put, until, get, moveTo, idle, warnings } = await startBooking();
  await book("a", { repeat: { cron: "0 10 * * *", count: 2 }, ...selecting("a") });
  await put(job("a", { suspend: true }));
  await put(job("bystander"));
  await put(job("a", { namespace: "kube-public" }));
  await idle();
  // Once the controller shares the field, a manifest can leave it out.
  expect((await put(job("a"))).spec.suspend).toBe(true);

  for (const [time, suspend] of [
    [10, false],
    [12, true],
    [34, false],
    [36, true],
  ]) {
    moveTo(time);
    await until("Job", "a", suspended(suspend));
    expect((await put(job("a"))).spec.suspend).toBe(suspend);
  }
  expect((await get("Job", "bystander")).metadata.managedFields).toHaveLength(1);
  expect(await warnings()).toEqual([]);
});

test("a Job that two Reservations select runs on from one window into the next", async () => {
  const { book, put, until, get, moveTo, idle } = await startBooking();
  await book("first", selecting("a"));
  await book("second", selecting("a"));
  await put(job("a", { suspend: true }));
  const { metadata } = await until("Job", "a", suspended(false));
  moveTo(2);
  await idle();
  expect((await get("Job", "a")).metadata.generation).toBe(metadata.generation);
});

test("a Job that is free to run outside its window is suspended late, with a warning", async () => {
  const { cluster, book, put, until, idle, warnings } = await startBooking();
  await book("a", { resources: { gpu: 99 }, ...selecting("a") });
  await put(job("a"));
  await until("Job", "a", suspended(true));
  await resume(cluster, "a");
  await until("Job", "a", suspended(true));
  await idle();
  const warning = { type: "Warning", reason: "SuspendedLate", involvedObject: { name: "a" } };
  expect(await warnings()).toMatchObject([warning, warning]);
});

test("a Job that loses its Reservation is suspended, until someone resumes it", async () => {
  const { cluster, book, put, until, remove, idle, get, warnings } = await startBooking();
  await book("a", selecting("a"));
  await put(job("a", { suspend: true }));
  await until("Job", "a", suspended(false));
  await remove("Reservation", "a");
  await until("Job", "a", suspended(true));
  await resume(cluster, "a");
  await idle();
  expect(await get("Job", "a")).toMatchObject(suspended(false));
  expect(await warnings()).toMatchObject([{ reason: "ReservationGone" }]);
});

test("a Job that has ended is left alone", async () => {
  const { book, put, until, get, moveTo, idle } = await startBooking({}, { simulate: true });
  await book("a", selecting("a"));
  await put(job("a", { suspend: true }));
  await until("Job", "a", { status: { succeeded: 1 } });
  moveTo(3);
  await idle();
  expect(await get("Job", "a")).toMatchObject(suspended(false));
});

test("a Job that asks for more than its Reservation holds is warned once", async () => {
  const { book, put, moveTo, idle, warnings } = await startBooking({ capacity: { cpu: 8 } });
  await book("a", { start: hour(1), resources: { cpu: 2 }, ...selecting("a") });
  const containers = [{ name: "main", image: "example", resources: { limits: { cpu: "1500m" } } }];
  await put(job("a", { suspend: true, parallelism: 2, pod: { containers } }));
  await idle();
  moveTo(1);
  await idle();
  const message = "The Job asks for more than the Reservation a holds: 3 cpu against 2.";
  expect(await warnings()).toMatchObject([{ reason: "ExceedsReservation", message }]);
});

test("a status that someone else wrote is put right, and its Job stays suspended", async () => {
  const { book, put, get, cluster, reaches, idle } = await startBooking();
  const { windows } = await book("a", { start: hour(10), ...selecting("a") });
  await put(job("a", { suspend: true }));
  await idle();
  for (const status of [{ windows: [ZONED_WINDOW] }, { phase: "Active" }, null]) {
    const patch = { type: "merge", body: { status } };
    const options = { fieldManager: "kubectl", subresource: "status" };
    await cluster.patch(RESERVATIONS, { namespace: "default", name: "a" }, patch, options);
    await reaches("a", { phase: "Booked", windows });
    await idle();
    expect(await get("Job", "a")).toMatchObject(suspended(true));
  }
});

test("a Job is released on time even if its warning is refused", async () => {
  const started = await startBooking({ capacity: { gpu: 8, cpu: 8 } }, { mode: "copy" });
  const { book, put, until, cluster, clock, moveTo } = started;
  const refusal = new Error("The quota of Events is used up.");
  const refusing = { create: () => Promise.reject(refusal) };
  for (const name of ["get", "list", "watch", "apply", "replace"]) {
    refusing[name] = cluster[name].bind(cluster);
  }
  const errors = [];
  const onError = (error) => errors.push(error);
  // Only the timer for the window can fire: a retry's would have to be set for another time.
  const setTimer = (delayMs, wake) => (delayMs === HOUR ? clock.setTimer(delayMs, wake) : () => {});
  const controller = startController({
    cluster: refusing,
    workers: sharedPool(),
    clock: { now: () => clock.now(), setTimer },
    onError,
  });
  onTestFinished(() => controller.stop());
  await book("a", { start: hour(1), resources: { gpu: 1 }, ...selecting("a") });
  const containers = [{ name: "main", image: "example", resources: { limits: { cpu: 2 } } }];
  await put(job("a", { suspend: true, pod: { containers } }));
  await eventually(() => expect([errors[0], controller.backlog()]).toEqual([refusal, 0]));
  // With the pool's statuses held up, nothing else wakes the Job.
  refusing.replace = () => Promise.reject(refusal);
  moveTo(1);
  await until("Job", "a", suspended(false));
});

const asks = (cpu, more) => ({ resources: { requests: { cpu } }, ...more });
const sidecar = { restartPolicy: "Always" };

test.each([
  [{ pod: { containers: [asks("1"), asks("1")] } }, undefined],
  [{ pod: { containers: [asks("1")] }, parallelism: 9, completions: 2 }, undefined],
  [{ pod: { containers: [asks("2")], initContainers: [asks("2")] } }, undefined],
  [{ pod: { containers: [asks("1")], initContainers: [asks("3")] } }, "3 cpu against 2"],
  [{ pod: { containers: [asks("2")], initContainers: [asks("1", sidecar)] } }, "3 cpu against 2"],
  [{ pod: { initContainers: [asks("1", sidecar), asks("2")] } }, "3 cpu against 2"],
  [{ pod: asks("4") }, "4 cpu against 2"],
  [{ pod: { containers: [{ resources: { limits: { gpu: 1, disk: 9 } } }] } }, "1 gpu against none"],
])("the demand of %j is counted as the scheduler would", (spec, excess) => {
  const held = reservation("a", { resources: { cpu: "2" } });
  const found = excessOf(job("a", spec), held, { cpu: 8, gpu: 8 });
  expect(found?.match(/holds: (.*)\.$/)[1]).toBe(excess);
});
