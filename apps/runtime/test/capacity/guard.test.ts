import { ApiError, conditionOf } from "@slipway/client";
import { Job, Node, Pod } from "@slipway/client/kinds";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { startPlane } from "../support/plane.ts";
import { seeded } from "./race.ts";
import {
  between,
  handsOn,
  hour,
  job,
  pool,
  reservation,
  startController,
  startPool,
} from "./support.ts";

const GPU = "example.com/gpu";
const GUARDED = { capacity: { [GPU]: 8, cpu: 8 }, policy: { guard: [GPU] } };

const asking = (gpus) => [
  { name: "main", image: "example", resources: { limits: { [GPU]: gpus } } },
];
const gpuJob = (name, gpus, more) => job(name, { pod: { containers: asking(gpus) }, ...more });
const booked = (name, gpus, more) =>
  gpuJob(name, gpus, { labels: { run: "booked" }, suspend: true, ...more });
const booking = (gpus, more) => {
  return { resources: { [GPU]: gpus }, jobSelector: { matchLabels: { run: "booked" } }, ...more };
};

/** With no `nodes`, no Job ends until `finish` says so. */
async function start(spec = GUARDED, options = { simulate: false }) {
  const hands = await startPool(spec, options);
  const { cluster, plane } = hands;
  async function patch(name, body, options) {
    await cluster.patch(Job, name, { type: "merge", body }, options);
    await plane.settled();
  }
  return {
    ...hands,
    patch,
    async running() {
      const { items } = await cluster.list(Job);
      const running = items.filter((it) => !it.spec.suspend && !it.status?.completionTime);
      return running.map(({ metadata }) => metadata.name).join(" ");
    },
    finish(name) {
      const time = new Date(plane.clock.now()).toISOString();
      const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => {
        return { type, status: "True", lastTransitionTime: time };
      });
      const status = { startTime: time, completionTime: time, conditions };
      return patch(name, { status }, { subresource: "status" });
    },
    async events() {
      const events = await hands.warnings();
      return events.map(({ involvedObject, reason }) => `${involvedObject.name} ${reason}`).sort();
    },
  };
}

const SIDES = ["left", "right"];

/** Two Nodes of four GPUs each, whose Pods run for good. */
async function startOnNodes() {
  const hands = await start(GUARDED, { nodes: 0, pods: () => "ready" });
  const allocatable = { [GPU]: 4, cpu: 8, memory: "8Gi", pods: 10 };
  for (const side of SIDES) {
    const metadata = { name: side, labels: { side } };
    await hands.cluster.create(Node, { metadata, status: { capacity: allocatable, allocatable } });
  }
  return hands;
}

/** A controller for the current test, whose requests for Pods get `answer`. */
function startWithoutPods(cluster, answer) {
  const partial = {};
  for (const name of ["get", "list", "watch", "apply", "create", "replace"]) {
    partial[name] = (kind, ...rest) =>
      kind.kind === "Pod" ? answer() : cluster[name](kind, ...rest);
  }
  const controller = startController({ cluster: partial });
  onTestFinished(() => controller.stop());
  return controller;
}

describe("a guard", () => {
  test("lets a booking's Jobs take turns within its amount, oldest first", async () => {
    const { put, book, moveTo, running, finish, events } = await start();
    await book("a", booking(4, { start: hour(3) }));
    for (const [index, name] of ["z", "y", "x"].entries()) {
      await moveTo(index);
      await put(booked(name, 4));
    }
    await moveTo(3);
    expect(await running()).toBe("z");
    await finish("z");
    expect(await running()).toBe("y");
    await put(booked("eager", 4, { suspend: false }));
    expect(await running()).toBe("y");
    await moveTo(5);
    expect(await running()).toBe("");
    expect(await events()).toEqual(["eager BookingFull", "x BookingFull", "y BookingFull"]);
  });

  test("counts all of a Job's Pods, and adds up its bookings", async () => {
    const { put, book, running } = await start();
    await book("a", booking(3));
    await put(booked("wide", 2, { parallelism: 3 }));
    expect(await running()).toBe("");
    await book("b", booking(3));
    expect(await running()).toBe("wide");
  });

  test("lends unbooked room, takes it back newest first, and lends it again", async () => {
    const { put, book, get, moveTo, running, events } = await start();
    await put(gpuJob("old", 3), gpuJob("mid", 3), gpuJob("new", 2), gpuJob("late", 1), job("cpu"));
    expect(await running()).toBe("cpu mid new old");
    await book("a", booking(2, { start: hour(1) }));
    await book("b", booking(3, { start: hour(2), duration: "1h" }));
    await moveTo(1);
    expect(await running()).toBe("cpu mid old");
    await moveTo(2);
    expect(await running()).toBe("cpu old");
    await moveTo(3);
    expect(await running()).toBe("cpu late mid old");
    expect(await events()).toEqual(["late", "mid", "new"].map((it) => `${it} NoUnbookedRoom`));
    const { metadata } = await get("Job", "mid");
    expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(["test"]);
    expect(metadata.annotations).toBeUndefined();
  });

  test("takes room back as a series' window opens while the last is still open", async () => {
    const { put, book, moveTo, running } = await start();
    await book("a", booking(4, { duration: "90m", repeat: { cron: "0 * * * *", count: 2 } }));
    await put(gpuJob("unbooked", 4), booked("one", 4), booked("two", 4));
    expect(await running()).toBe("one unbooked");
    await moveTo(1);
    expect(await running()).toBe("one two");
  });

  test("counts only the Pods that a Job has left to run", async () => {
    const { put, patch, running } = await start();
    await put(gpuJob("wide", 2, { parallelism: 4, completions: 4 }), gpuJob("next", 6));
    expect(await running()).toBe("wide");
    await patch("wide", { status: { succeeded: 3 } }, { subresource: "status" });
    expect(await running()).toBe("next wide");
  });

  test("takes room back for a maintenance", async () => {
    const { put, moveTo, running } = await start({ ...GUARDED, maintenance: [between(1, 2)] });
    await put(gpuJob("a", 1));
    for (const [time, expected] of [
      [0.5, "a"],
      [1, ""],
      [2, "a"],
    ]) {
      await moveTo(time);
      expect(await running()).toBe(expected);
    }
  });

  test("does not resume a Job that its owner has paused, or that has lost its Reservation", async () => {
    const { put, book, remove, patch, running } = await start();
    await book("a", booking(1));
    await put(gpuJob("paused", 1, { suspend: true }), booked("orphan", 1));
    await remove("Reservation", "a");
    expect(await running()).toBe("");
    await patch("orphan", { spec: { suspend: false } });
    expect(await running()).toBe("orphan");
  });

  test("does not resume a waiting Job whose annotation is removed", async () => {
    const { put, patch, finish, running } = await start();
    await put(gpuJob("a", 8), gpuJob("b", 8));
    await patch("b", { metadata: { annotations: { "slipway.dev/waits-for-room": null } } });
    await finish("a");
    expect(await running()).toBe("");
  });

  test("takes room back for a booking even while the list of Pods does not come", async () => {
    const { cluster } = await startPlane({ mode: "copy" });
    const { put, until } = handsOn(cluster);
    await put(pool(GUARDED));
    await put(gpuJob("unbooked", 8));
    await put(reservation("a", booking(8)));
    startWithoutPods(cluster, () => new Promise(() => {}));
    await until("Job", "unbooked", { spec: { suspend: true } });
  });

  test("says that it may not list Pods, but lets a controller that may have the last word", async () => {
    const { cluster } = await startPlane({ mode: "copy" });
    const { put, get, until, book } = handsOn(cluster);
    await put(pool(GUARDED));
    const reaches = (reason) => {
      const conditions = expect.arrayContaining([expect.objectContaining({ reason })]);
      return until("CapacityPool", "gpus", { status: { conditions } });
    };
    const forbidden = new ApiError({ code: 403, reason: "Forbidden", message: "No Pods." });
    const blind = startWithoutPods(cluster, () => Promise.reject(forbidden));
    await reaches("PodsUnreadable");
    const sighted = startController({ cluster });
    onTestFinished(() => sighted.stop());
    await reaches("OnlyJobs");
    await sighted.stop();
    await book("a", booking(1));
    await blind.stop();
    expect(conditionOf(await get("CapacityPool", "gpus"), "Guarded").reason).toBe("OnlyJobs");
  });

  test("fills the room and no more beside a second controller, whose restart moves no Job", async () => {
    const { put, book, moveTo, finish, cluster, plane } = await start();
    const random = seeded(1);
    const jobs = async () => (await cluster.list(Job)).items;
    const gpusOf = ({ spec }) => Number(spec.template.spec.containers[0].resources.limits[GPU]);
    let second;
    onTestFinished(() => second.stop());
    async function rest() {
      await second.ready;
      await eventually(async () => {
        const before = await jobs();
        await plane.settled();
        expect([second.backlog(), await jobs()]).toEqual([0, before]);
      });
    }
    await book("a", booking(5, { duration: "1h", repeat: { cron: "0 */2 * * *", count: 6 } }));
    for (let step = 0; step < 12; step++) {
      const before = await jobs();
      await second?.stop();
      second = startController({ cluster, clock: plane.clock });
      await rest();
      expect(await jobs()).toEqual(before);

      await put(gpuJob(`free-${99 - step}`, 1 + random(4)), booked(`b-${step}`, 1 + random(4)));
      await moveTo(step);
      await rest();
      const live = (await jobs()).filter(({ status }) => !status?.completionTime);
      const held = step % 2 === 0 ? 5 : 0;
      for (const [prefix, room] of Object.entries({ "b-": held, free: 8 - held })) {
        const group = live.filter(({ metadata }) => metadata.name.startsWith(prefix));
        const left = group.reduce((sum, it) => sum - (it.spec.suspend ? 0 : gpusOf(it)), room);
        expect(left).toBeGreaterThanOrEqual(0);
        expect(group.filter((it) => it.spec.suspend && gpusOf(it) <= left)).toEqual([]);
      }
      await finish(live.find(({ spec }) => !spec.suspend).metadata.name);
      await rest();
    }
  });

  test("is not passed by way of a pool that lacks the resource", async () => {
    const { put, book, running } = await start();
    await put(pool({ capacity: { cpu: 1 } }, "cpus"));
    await book("all", { resources: { [GPU]: 8 } });
    await book("a", booking(0, { pool: "cpus", resources: { cpu: 1 } }));
    await put(booked("sly", 1));
    expect(await running()).toBe("");
  });

  test("changes nothing while its pool is invalid, and lets all go once it is removed", async () => {
    const { put, running, get } = await start();
    await put(gpuJob("a", 8), gpuJob("b", 8));
    await put(pool({ ...GUARDED, capacity: { [GPU]: "eight" } }));
    expect(await running()).toBe("a");
    await put(pool({ capacity: GUARDED.capacity }));
    expect(await running()).toBe("a b");
    expect(conditionOf(await get("CapacityPool", "gpus"), "Guarded")).toBeUndefined();
  });

  test("counts the Pods that belong to no Job, and names them", async () => {
    const { put, cluster, plane, get, running } = await start();
    await put(gpuJob("a", 6));
    await cluster.create(Pod, { metadata: { name: "notebook" }, spec: { containers: asking(4) } });
    await plane.settled();
    expect(await running()).toBe("");
    const { status } = await get("CapacityPool", "gpus");
    const names = ["default/notebook"];
    expect(status.unguardedPods).toEqual({ count: 1, resources: { [GPU]: "4" }, names });
    expect(conditionOf({ status }, "Guarded").reason).toBe("UnguardedPods");

    await cluster.delete(Pod, "notebook");
    await plane.settled();
    expect(await running()).toBe("a");
    const after = await get("CapacityPool", "gpus");
    expect([after.status.unguardedPods, conditionOf(after, "Guarded").status]).toEqual([
      undefined,
      "True",
    ]);
  });

  test("suspends no Job for a Pod that gets no Node", async () => {
    const { put, cluster, plane, events } = await startOnNodes();
    await put(gpuJob("a", 4));
    await cluster.create(Pod, { metadata: { name: "huge" }, spec: { containers: asking(8) } });
    await plane.settled();
    expect(await events()).toEqual([]);
  });

  test("clears a Node even of a Job that has booked something else", async () => {
    const { put, book, events } = await startOnNodes();
    await put(pool({ capacity: { cpu: 1 } }, "cpus"));
    const jobSelector = { matchLabels: { run: "sly" } };
    await book("cpu", { pool: "cpus", resources: { cpu: 1 }, jobSelector });
    for (const side of SIDES) {
      const pod = { containers: asking(1), nodeSelector: { side } };
      await put(job(`on-${side}`, { pod, labels: { run: "sly" }, suspend: true }));
    }
    await book("a", booking(4));
    await put(booked("whole", 4));
    expect(await events()).toEqual(["on-right NoUnbookedRoom"]);
  });

  test("clears a Node for a booked Pod, where the free room is spread over several", async () => {
    const { put, cluster, book, running, events } = await startOnNodes();
    for (const side of SIDES) {
      await put(job(`on-${side}`, { pod: { containers: asking(1), nodeSelector: { side } } }));
    }
    await book("a", booking(4));
    await put(booked("whole", 4));
    expect(await events()).toEqual(["on-right NoUnbookedRoom"]);
    const { items } = await cluster.list(Pod, { labelSelector: "job-name=whole" });
    expect(items).toMatchObject([{ spec: { nodeName: "right" }, status: { phase: "Running" } }]);
    expect(await running()).toBe("on-left on-right whole");
  });
});

test("with no guard, a Job runs whatever it asks for", async () => {
  const { put, book, running } = await start({ capacity: GUARDED.capacity });
  await book("a", booking(8));
  await put(booked("a", 8), booked("b", 8), gpuJob("c", 8));
  expect(await running()).toBe("a b c");
});

describe("releaseWhenDone", () => {
  const releasing = (more) => booking(8, { duration: "3d", releaseWhenDone: true, ...more });

  test("frees the rest of a window once all of its Jobs have finished", async () => {
    const { put, book, moveTo, finish, statusOf } = await start();
    await book("a", releasing());
    await book("next", { resources: { [GPU]: 8 }, start: hour(10) });
    await moveTo(1);
    await put(booked("one", 4), booked("two", 4));
    await finish("one");
    expect((await statusOf("a")).phase).toBe("Active");
    await moveTo(2);
    await finish("two");
    expect(await statusOf("a")).toMatchObject({ phase: "Finished", windows: [between(0, 2)] });
    expect((await statusOf("next")).phase).toBe("Booked");
  });

  test("does so too when the last unfinished Job is deleted, or the finished one is gone", async () => {
    const { put, book, moveTo, finish, remove, statusOf } = await start();
    await book("a", releasing());
    await put(booked("one", 4), booked("two", 4));
    await moveTo(1);
    await finish("one");
    await remove("Job", "one");
    await remove("Job", "two");
    expect((await statusOf("a")).phase).toBe("Finished");
  });

  test("takes no account of the Jobs of an earlier selector", async () => {
    const { put, book, moveTo, finish, statusOf } = await start();
    await book("a", releasing());
    await put(booked("one", 4), booked("two", 4));
    await moveTo(1);
    await finish("one");
    await book("a", releasing({ jobSelector: { matchLabels: { run: "to-come" } } }));
    expect((await statusOf("a")).phase).toBe("Active");
  });

  test("keeps the later windows of a series, which no earlier Job frees", async () => {
    const { put, book, moveTo, finish, statusOf } = await start();
    await book("a", releasing({ duration: "6h", repeat: { cron: "0 0 * * *", count: 2 } }));
    await put(booked("monday", 8));
    await moveTo(1);
    await finish("monday");
    await moveTo(25);
    const windows = [between(0, 1), between(24, 30)];
    expect(await statusOf("a")).toMatchObject({ phase: "Active", windows });
  });
});

test("warnBefore tells each Job that still runs, once, unless another window carries on", async () => {
  const { put, book, moveTo, finish, events, warnings } = await start();
  await book("first", booking(8, { warnBefore: "30m" }));
  await book("second", booking(8, { warnBefore: "30m" }));
  await put(booked("done", 4), booked("busy", 4));
  await finish("done");
  await moveTo(3.49);
  expect(await events()).toEqual([]);
  await moveTo(3.5);
  expect(await warnings()).toMatchObject([
    { message: expect.stringContaining(`Reservation second closes at ${hour(4)}`) },
  ]);
  await moveTo(4.2);
  expect(await events()).toEqual(["busy WindowClosing"]);
});
