import { conditionOf, nameOf } from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { describe, expect, test } from "vitest";
import { CAPACITY_CRDS } from "../../dist/capacity/api/crds.js";
import { installCrds } from "../../dist/capacity/api/install.js";
import { POOLS } from "../../dist/capacity/api/kinds.js";
import { openStore } from "../../dist/store/state-folder.js";
import { eventually, tempFolder } from "../support/cli.ts";
import {
  between,
  EPOCH,
  HOUR,
  hour,
  job,
  pool,
  reservation,
  startBooking,
  startController,
  ZONED_WINDOW,
} from "./support.ts";

const gpus = (count) => ({ resources: { gpu: String(count) } });

test("timers move a booking through its phases, months ahead, and then drop its entry", async () => {
  const { book, moveTo, reaches, until, put, idle, engine, statusOf } = await startBooking();
  const spec = { notBefore: hour(4800), repeat: { cron: "0 0 * * *", count: 2 } };
  const { windows } = await book("a", spec);
  await idle();
  const { revision } = engine.state;
  moveTo(4799);
  await idle();
  expect(engine.state.revision).toBe(revision);

  moveTo(4800);
  await reaches("a", { phase: "Active", window: windows[0] });
  moveTo(4802);
  await reaches("a", { phase: "Booked", window: windows[1] });
  moveTo(4826);
  await reaches("a", { phase: "Finished", windows });
  await until("CapacityPool", "gpus", { status: { bookings: 0, ledger: { entries: [] } } });

  await put(pool({ capacity: { gpu: 9 } }));
  await book("a", { ...spec, jobSelector: {} });
  await idle();
  expect(await statusOf("a")).toMatchObject({ phase: "Finished", ready: "True", windows });
  expect((await book("a", { duration: "1h" })).windows).toEqual([between(4826, 4827)]);
});

test("what a deletion frees goes to the oldest refused request that fits", async () => {
  const { book, remove, reaches, statusOf, idle } = await startBooking();
  await book("holder", { start: hour(10) });
  await book("z-first", { start: hour(10), ...gpus(6) });
  await book("b-second", { start: hour(10), ...gpus(6) });
  await book("a-third", { start: hour(10), ...gpus(2) });
  await remove("Reservation", "holder");
  await reaches("z-first", { phase: "Booked" });
  await reaches("a-third", { phase: "Booked" });
  await idle();
  expect((await statusOf("b-second")).message).toMatch("gpu is short by 6");
});

test("a refusal follows later bookings, and the passing of time", async () => {
  const { book, moveTo, clock, reaches, idle, statusOf } = await startBooking();
  await book("holder", { start: hour(1) });
  await book("waiter", { start: hour(2) });
  await book("hurried", { notBefore: hour(1), deadline: hour(4) });
  await book("later", { start: hour(4) });
  await idle();
  clock.advance(2000);
  await idle();
  expect((await statusOf("waiter")).message).toMatch(`would fit is ${hour(6)}`);
  moveTo(3);
  expect((await reaches("waiter", { phase: "Active" })).windows).toEqual([between(3, 4)]);
  await reaches("hurried", { conditions: [{ reason: "TooLate" }] });
});

describe("an edit", () => {
  test("swaps the booking, and what it frees goes to those who wait", async () => {
    const { book, reaches } = await startBooking();
    await book("waiter", { start: hour(20), ...gpus(1) });
    await book("a", { start: hour(10) });
    expect((await book("waiter", { start: hour(10), duration: "1h" })).ready).toBe("False");
    expect((await book("a", { start: hour(11) })).windows).toEqual([between(11, 13)]);
    await reaches("waiter", { windows: [between(10, 11)], conditions: [{ status: "True" }] });
  });

  test.each([
    [{ start: hour(11) }, "InsufficientCapacity"],
    [{ start: hour(10), duration: "soon" }, "InvalidSpec"],
    [{ start: hour(10), pool: "nowhere" }, "PoolNotFound"],
  ])("to %j is refused, keeps the booking, and can be undone", async (spec, reason) => {
    const { book, idle } = await startBooking();
    const before = await book("a", { start: hour(10) });
    await book("b", { start: hour(12) });
    const message = expect.stringContaining("the earlier booking stands");
    expect(await book("a", spec)).toEqual({ ...before, ready: "False", reason, message });
    await idle();
    expect((await book("c", { start: hour(10) })).phase).toBe("Unschedulable");
    expect(await book("a", { start: hour(10) })).toEqual(before);
  });

  test("of the selector alone moves nothing, though an earlier slot is free", async () => {
    const { book, remove } = await startBooking();
    await book("first");
    const before = await book("a");
    await remove("Reservation", "first");
    expect(await book("a", { jobSelector: { matchLabels: { run: "a" } } })).toEqual(before);
  });

  test("of an open window carries on from its start", async () => {
    const { book, moveTo } = await startBooking();
    await book("a");
    await book("b", { start: hour(4) });
    moveTo(1);
    expect((await book("a", { duration: "3h" })).windows).toEqual([between(0, 3)]);
    const refused = { phase: "Active", ready: "False", windows: [between(0, 3)] };
    expect(await book("a", { duration: "5h" })).toMatchObject(refused);
  });

  test("may end an open window early, but not move it into the past", async () => {
    const { book, moveTo } = await startBooking();
    await book("a", { start: hour(0) });
    moveTo(1);
    const refused = { phase: "Active", reason: "TooLate", windows: [between(0, 2)] };
    expect(await book("a", { start: hour(-24) })).toMatchObject(refused);
    expect((await book("a", { start: hour(0), duration: "30m" })).phase).toBe("Finished");
  });

  test("of the pool moves the booking there", async () => {
    const { book, put, until, remove, reaches } = await startBooking();
    await put(pool({}, "spare"));
    await book("a", { start: hour(10) });
    await book("a", { start: hour(10), pool: "spare" });
    await until("CapacityPool", "gpus", { status: { bookings: 0 } });
    await until("CapacityPool", "spare", { status: { bookings: 1 } });

    await book("a", { start: hour(10), ...gpus(9) });
    await reaches("a", { phase: "Booked", pool: "spare" });
    await remove("CapacityPool", "spare");
    const { windows, message } = await reaches("a", { phase: "Unschedulable" });
    expect([windows, message]).toEqual([undefined, expect.not.stringContaining("stands")]);
  });
});

describe("a pool", () => {
  const overcommitted = (status) => ({ status: { conditions: [{}, { status }] } });

  const zonedEntry = {
    ...{ uid: "x", namespace: "default", name: "x", generation: 1, request: "x" },
    ...{ resources: { gpu: 1 }, windows: [ZONED_WINDOW] },
  };

  test("that shrinks evicts nothing, and is Overcommitted until the excess has passed", async () => {
    const { book, put, until, statusOf, moveTo } = await startBooking();
    const before = await book("a", { start: hour(10) });
    await put(pool({ capacity: { gpu: "5" } }));
    const shrunk = await until("CapacityPool", "gpus", overcommitted("True"));
    const { message } = conditionOf(shrunk, "Overcommitted");
    expect(message).toMatch(`gpu is short by 3 from ${hour(10)} to ${hour(12)}.`);
    expect(await statusOf("a")).toEqual(before);
    expect((await book("b", { start: hour(11), ...gpus(1) })).phase).toBe("Unschedulable");
    moveTo(12);
    await until("CapacityPool", "gpus", overcommitted("False"));
  });

  test("that is missing, appears, grows and is deleted takes its Reservations along", async () => {
    const { book, put, remove, reaches } = await startBooking(null);
    expect((await book("a", { start: hour(10) })).reason).toBe("PoolNotFound");
    await put(pool({ capacity: { gpu: "4" } }));
    await reaches("a", { poolGeneration: 1, conditions: [{ reason: "InsufficientCapacity" }] });
    await put(pool({ capacity: { gpu: "4", cpu: "1" } }));
    await reaches("a", { poolGeneration: 2, phase: "Unschedulable" });
    await put(pool());
    await reaches("a", { phase: "Booked" });
    await remove("CapacityPool", "gpus");
    const lost = await reaches("a", { phase: "Unschedulable" });
    expect(lost).toMatchObject({ reason: "PoolNotFound", windows: undefined });
  });

  test.each([
    [{ capacity: { gpu: "-8" } }, "spec.capacity[gpu]"],
    [{ maintenance: [between(5, 4)] }, "spec.maintenance[0].end"],
    [{ maintenance: [{ ...between(4, 5), resources: { tpu: 1 } }] }, "tpu is not in"],
  ])("with %j keeps its bookings and takes no more", async (spec, text) => {
    const { book, put, until, statusOf } = await startBooking();
    const before = await book("a", { start: hour(10) });
    await put(pool(spec));
    const message = expect.stringContaining(text);
    const conditions = [{ status: "False", message }, { type: "Stalled" }];
    await until("CapacityPool", "gpus", { status: { conditions } });
    expect(await book("b")).toMatchObject({ reason: "PoolNotReady", message });
    expect(await statusOf("a")).toEqual(before);
  });

  test.each([
    [{ version: 3, shards: ["kept"] }, "LEDGER_TOO_NEW"],
    [{ version: 1, entries: [{ uid: "x" }] }, "LEDGER_DAMAGED"],
    [{ version: 2, entries: [], past: { ml: "?" } }, "LEDGER_DAMAGED"],
    [{ version: 1, entries: [zonedEntry] }, "LEDGER_DAMAGED"],
  ])("whose ledger is %j is left alone", async (ledger, code) => {
    const { cluster, put, get, idle, errors } = await startBooking();
    await idle();
    const stored = await get("CapacityPool", "gpus");
    const options = { fieldManager: "test", subresource: "status" };
    await cluster.replace(POOLS, { ...stored, status: { ledger } }, options);
    await put(reservation("a"));
    await idle();
    expect(new Set(errors.splice(0).map((error) => error.code))).toEqual(new Set([code]));
    expect((await get("CapacityPool", "gpus")).status).toEqual({ ledger });
    expect((await get("Reservation", "a")).status).toBeUndefined();
  });
});

test("a controller stops without waiting for a search", async () => {
  const { cluster, clock } = await startBooking({}, { mode: "copy" });
  let searches = 0;
  const workers = { tasks: () => () => new Promise(() => searches++) };
  const controller = startController({ cluster, clock, workers });
  await eventually(() => expect(searches).toBe(1));
  await controller.drain(AbortSignal.abort());
  expect(controller.backlog()).toBe(0);
});

describe("the embedded control plane", () => {
  const [poolCrd, reservationCrd] = CAPACITY_CRDS;

  test("resumes at its next start what no controller saw", async () => {
    const folder = tempFolder();
    const first = await startBooking({}, { store: await openStore(folder) });
    await first.book("gone", { start: hour(10) });
    await first.book("waiter", { start: hour(10) });
    await first.book("past");
    await first.close();
    const idle = await startBooking(null, { store: await openStore(folder), mode: "copy" });
    await idle.remove("Reservation", "gone");
    await idle.close();

    const clock = new ManualClock(EPOCH + 10 * HOUR);
    const { reaches } = await startBooking(null, { store: await openStore(folder), clock });
    await reaches("waiter", { phase: "Active" });
    await reaches("past", { phase: "Finished", windows: [between(0, 2)] });
  });

  test("finishes its work before it closes, and then holds no timer", async () => {
    const timers = new Set();
    const setTimer = (_, callback) => {
      timers.add(callback);
      return () => timers.delete(callback);
    };
    const { put, close, engine } = await startBooking(
      {},
      { clock: { now: () => EPOCH, setTimer } },
    );
    await put(job("a", { suspend: true }));
    await put(reservation("a", { jobSelector: {} }));
    await close();
    const stored = engine.state.get("jobs.batch", { namespace: "default", name: "a" });
    expect(JSON.parse(stored.json).spec.suspend).toBe(false);
    expect(timers.size).toBe(0);
  });

  test("books again once deleted CRDs are back", async () => {
    const { cluster, book, put } = await startBooking();
    await book("a");
    for (const crd of CAPACITY_CRDS) await cluster.delete(CustomResourceDefinition, nameOf(crd));
    await eventually(async () =>
      expect((await cluster.list(CustomResourceDefinition)).items).toEqual([]),
    );
    await installCrds(cluster);
    await put(pool());
    expect((await book("b")).windows).toEqual([between(0, 2)]);
  });

  test("presets CRDs just as it would admit them", async () => {
    const { cluster } = await startBooking(null);
    for (const crd of CAPACITY_CRDS) {
      const { spec, status } = await cluster.get(CustomResourceDefinition, nameOf(crd));
      const applied = await cluster.apply(CustomResourceDefinition, crd, { fieldManager: "test" });
      expect(applied).toMatchObject({ metadata: { generation: 1 }, status });
      expect(applied.spec).toEqual(spec);
    }
  });

  test("updates an outdated CRD, and leaves a newer one", async () => {
    const folder = tempFolder();
    const first = await startBooking(null, { store: await openStore(folder) });
    const withoutColumns = (crd, revision) => ({
      ...crd,
      metadata: { ...crd.metadata, annotations: { "slipway.dev/crd-revision": revision } },
      spec: { ...crd.spec, versions: [{ ...crd.spec.versions[0], additionalPrinterColumns: [] }] },
    });
    for (const crd of [withoutColumns(poolCrd, "0"), withoutColumns(reservationCrd, "99")]) {
      await first.cluster.apply(CustomResourceDefinition, crd, {
        fieldManager: "test",
        force: true,
      });
    }
    await first.close();
    const { cluster } = await startBooking(null, { store: await openStore(folder) });
    expect((await cluster.get(CustomResourceDefinition, nameOf(poolCrd))).spec).toEqual(
      poolCrd.spec,
    );
    expect((await cluster.get(CustomResourceDefinition, nameOf(reservationCrd))).spec).not.toEqual(
      reservationCrd.spec,
    );
  });
});
