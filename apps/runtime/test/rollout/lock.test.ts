import { once } from "node:events";
import { ManualClock } from "@slipway/core";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { succeeded } from "../../dist/rollout/report.js";
import { eventually } from "../support/cli.ts";
import { refusal, startFaultyProxy } from "../support/faulty-proxy.ts";
import { connect } from "../support/plane.ts";
import { onEveryTarget, outcomes, unique } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app", prune: true };
const release = (version) => o.inGroup(1, o.configMap("release", { version }));
const notes = (t) => t.progress.filter(({ type }) => type === "note").map(({ text }) => text);
const isWaiting = (t) => eventually(() => expect(t.waits().join()).toMatch(/gate: /));
const openGate = (t) => t.edit(o.gate("gate"), { data: { open: "yes" } });

/** Moves a clock on in small steps, with a turn for the cluster between them, until the work is over. */
async function whileTimePasses(clock, work, { stepMs = 250, onStep } = {}) {
  let isOver = false;
  work
    .finally(() => {
      isOver = true;
    })
    .catch(() => {});
  await eventually(async () => {
    await onStep?.();
    if (!isOver) clock.advance(stepMs);
    expect(isOver).toBe(true);
  });
  return work;
}

onEveryTarget((open, target) => {
  test("a second run says for whom it waits, and then goes on as if it had come later", async () => {
    const t = await open();
    const first = t.apply([o.gate("gate"), release("old"), o.configMap("only-old")], APP);
    await isWaiting(t);
    const second = t.apply([release("new")], APP);
    await eventually(() =>
      expect(notes(t)).toEqual([expect.stringMatching(`held by .* \\(process ${process.pid}\\)`)]),
    );
    expect((await t.plan([release("new")], APP)).warnings).toEqual([
      expect.stringMatching(/may be changing/),
    ]);
    await openGate(t);
    expect(succeeded(await first)).toBe(true);
    expect(outcomes(await second)).toEqual({
      release: "changed",
      gate: "deleted",
      "only-old": "deleted",
    });
    expect((await t.record()).lock).toBeUndefined();
  });

  test("a lock that is renewed never lapses, whatever the holder's clock says, and the waiter times out", async () => {
    const t = await open();
    const [holders, waiters] = [new ManualClock(0), new ManualClock(Date.now())];
    const first = t.apply([o.gate("gate"), release("old")], {
      ...APP,
      clock: holders,
      timeoutMs: 1e9,
    });
    await isWaiting(t);
    const second = t.deleteNamed("app", { clock: waiters, timeoutMs: 40_000 });
    await eventually(() => expect(notes(t)).toHaveLength(1));
    async function renew() {
      const { renewals } = (await t.record()).lock;
      await eventually(async () => {
        holders.advance(1000);
        expect((await t.record()).lock.renewals).toBeGreaterThan(renewals);
      });
    }
    await expect(whileTimePasses(waiters, second, { stepMs: 4000, onStep: renew })).rejects.toThrow(
      /Timed out.*Nothing was written.*held by/,
    );
    await openGate(t);
    expect(succeeded(await whileTimePasses(holders, first))).toBe(true);
  });

  test("a holder that was frozen loses the lock after 15 seconds, and writes nothing when it wakes", async () => {
    const t = await open();
    let frozenFor = 0;
    // Its timers never fire, as when a process is stopped.
    const frozen = { now: () => frozenFor, setTimer: () => () => {} };
    const thaw = new EventTarget();
    let isFrozen = false;
    t.intercept = async ({ method, name, args }) => {
      if (method !== "apply" || name !== "release" || args[1].data.version !== "old") return;
      isFrozen = true;
      await once(thaw, "thaw");
    };
    const first = t.apply([o.configMap("early"), release("old")], { ...APP, clock: frozen });
    await eventually(async () =>
      expect([isFrozen, await t.names("v1", "Secret")]).toEqual([true, ["slipway-app-r1"]]),
    );

    const clock = new ManualClock(0);
    const second = await whileTimePasses(
      clock,
      t.apply([release("new")], { ...APP, clock, timeoutMs: 1e9 }),
      { stepMs: 1000 },
    );
    expect(outcomes(second)).toEqual({ release: "created", early: "deleted" });
    expect(clock.now()).toBeGreaterThanOrEqual(15_000);
    frozenFor = clock.now();
    thaw.dispatchEvent(new Event("thaw"));
    expect((await first).error).toMatch(/lock .* was lost/);
    expect((await t.get(release())).data).toEqual({ version: "new" });
    expect((await t.record()).content.state.revisions.map(({ outcome }) => outcome)).toEqual([
      "interrupted",
      "succeeded",
    ]);
  });

  test("a run that has lost the lock unawares prunes nothing", async () => {
    const t = await open();
    await t.apply([o.configMap("stale")], APP);
    t.intercept = async ({ method, name }) => {
      if (method !== "get" || name !== "stale") return;
      await t.edit(o.configMap("slipway-app"), {
        data: { lock: JSON.stringify({ id: "another" }) },
      });
    };
    expect((await t.apply([release("new")], APP)).error).toMatch(/was lost/);
    expect(await t.get(o.configMap("stale"))).toBeDefined();
  });

  test.skipIf(target === "embedded")(
    "the lock is checked again before a write is retried",
    async () => {
      const t = await open();
      let now = 0;
      const clock = { now: () => now, setTimer: () => () => {} };
      const proxy = await startFaultyProxy(t.kubeconfigFile, ({ method, url }) => {
        return method === "PATCH" && url.includes("/release")
          ? refusal(429, "TooManyRequests", "slow down")
          : undefined;
      });
      const applying = t.apply([release("old")], {
        ...APP,
        clock,
        cluster: await connect(proxy.kubeconfigFile),
      });
      await eventually(() => expect(t.waits().join()).toMatch(/slow down/));
      await t.remove(o.configMap("slipway-app"));
      now = 10_000;
      expect((await applying).error).toMatch(/was lost/);
    },
  );

  test("runs at once, some of them killed, end as some order of them would, with nothing unrecorded", async () => {
    const t = await open();
    const NAMES = ["a", "b", "c", "d"];
    const run = fc.record({
      verb: fc.constantFrom("apply", "prune", "prune", "delete"),
      names: fc.subarray(NAMES, { minLength: 1 }),
      /** It dies at this request: before it is sent, or before its reply is heard. */
      diesAt: fc.option(fc.record({ request: fc.nat(14), isSent: fc.boolean() }), { freq: 2 }),
    });
    const serial = fc.asyncProperty(fc.array(run, { minLength: 2, maxLength: 4 }), async (runs) => {
      const name = unique();
      const objectsOf = ({ names }, index) =>
        names.map((it, group) =>
          o.inGroup(group % 2, o.configMap(`${name}-${it}`, { run: String(index) })),
        );
      const start = (it, index, cluster, clock) => {
        const options = { name, cluster, clock, prune: it.verb === "prune", timeoutMs: 1e9 };
        return it.verb === "delete"
          ? t.deleteNamed(name, options)
          : t.apply(objectsOf(it, index), options);
      };
      await t.apply(objectsOf({ names: ["a", "b"] }, "before"), { name });
      const world = new World(t.cluster);
      const ends = await Promise.all(
        runs.map((it, index) => world.run(it.diesAt, (...means) => start(it, index, ...means))),
      );
      for (const end of ends)
        if (end !== "killed") expect(succeeded(end), JSON.stringify(end)).toBe(true);

      const live = await Promise.all(NAMES.map((it) => t.get(o.configMap(`${name}-${it}`))));
      const state = Object.fromEntries(NAMES.map((it, index) => [it, live[index]?.data.run]));
      const killed = runs.map((it, index) => ({
        ...it,
        index,
        isKilled: ends[index] === "killed",
      }));
      expect(
        permutationsOf(killed).some((order) => mayLeave(order, state)),
        JSON.stringify(state),
      ).toBe(true);
      expect(
        succeeded(await world.run(null, (...means) => start({ verb: "delete" }, 0, ...means))),
      ).toBe(true);
      const left = [...(await t.names("v1", "ConfigMap")), ...(await t.names("v1", "Secret"))];
      expect(left.filter((it) => it.includes(name))).toEqual([]);
    });
    await fc.assert(serial, { seed: 12, numRuns: 15, endOnFailure: true });
  });
});

/** Runs that can be killed. Their time stands still while any has a request under way, so only a dead one's lock lapses. */
class World {
  #cluster;
  #clock = new ManualClock(0);
  #requests = 0;

  constructor(cluster) {
    this.#cluster = cluster;
    const ticker = setInterval(() => this.#requests === 0 && this.#clock.advance(250), 1);
    onTestFinished(() => clearInterval(ticker));
  }

  run(diesAt, start) {
    return new Promise((resolve, reject) => {
      let count = 0;
      let isDead = false;
      const forever = new Promise(() => {});
      const die = () => {
        isDead = true;
        eventually(() => expect(this.#requests).toBe(0)).then(() => resolve("killed"), reject);
        return forever;
      };
      const send = async (method, args) => {
        if (isDead) return forever;
        const isLast = count++ === diesAt?.request;
        if (isLast && !diesAt.isSent) return die();
        // It may itself make requests, and so must not count as one.
        await args.at(-1)?.beforeAttempt?.();
        if (isDead) return forever;
        this.#requests++;
        const reply = this.#cluster[method](
          ...args.with(-1, { ...args.at(-1), beforeAttempt: undefined }),
        );
        await reply.catch(() => {});
        this.#requests--;
        if (isLast) return die();
        return isDead ? forever : reply;
      };
      const methods = ["discover", "get", "list", "create", "replace", "apply", "patch", "delete"];
      const cluster = Object.fromEntries(
        methods.map((method) => [method, (...args) => send(method, args)]),
      );
      start(cluster, this.#clock).then(resolve, reject);
    });
  }
}

function permutationsOf(items) {
  if (items.length <= 1) return [items];
  return items.flatMap((item) =>
    permutationsOf(items.filter((it) => it !== item)).map((rest) => [item, ...rest]),
  );
}

/** The model: each run sets or removes objects, and one that was killed did so to any of them or none. */
function mayLeave(order, state) {
  return Object.entries(state).every(([name, value]) => {
    let possible = [["a", "b"].includes(name) ? "before" : undefined];
    for (const { verb, names, index, isKilled } of order) {
      const isApplied = verb !== "delete" && names.includes(name);
      if (!isApplied && verb === "apply") continue;
      possible = [...(isKilled ? possible : []), isApplied ? String(index) : undefined];
    }
    return possible.includes(value);
  });
}
