import { ConfigMap, Lease, Secret } from "@slipway/client/kinds";
import { controller, manifestsFor, run } from "@slipway/controller";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { eventually, freePort, gate, refusal, setUp } from "./support.ts";

const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const idler = controller(Secret, { reconcile() {} });
const never = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

const isPause = (delayMs) => delayMs >= 2000 && delayMs <= 2400;

/** A clock that can say when a timer has been set. */
function watchedClock(startMs = Date.now()) {
  const clock = new ManualClock(startMs);
  const setTimer = clock.setTimer.bind(clock);
  const delays = [];
  clock.setTimer = (delayMs, callback) => {
    delays.push(delayMs);
    return setTimer(delayMs, callback);
  };
  const pauses = () => delays.filter(isPause).length;
  /** Moves time, and waits until the elector has had its turn and pauses again. */
  async function turn(ms) {
    const before = pauses();
    clock.advance(ms);
    await eventually(pauses).toBeGreaterThan(before);
  }
  const firstPause = () => eventually(pauses).toBeGreaterThan(0);
  return Object.assign(clock, { delays, turn, firstPause });
}

test("a stop lets the reconcile in hand finish and write, and begins no other", async () => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  for (const name of ["a", "b"]) await cluster.create(Widget, named(name));
  const [begun, blocked] = [gate(), gate()];
  async function reconcile() {
    begun.open();
    await blocked.opened;
    return { status: { note: "finished" } };
  }
  const { stop, spy } = launch([controller(Widget, { concurrency: 1, reconcile })]);
  await begun.opened;
  const stopped = stop();
  blocked.open();
  await stopped;
  expect(spy.writes()).toEqual(["replace Widget a status"]);
});

test("when the time for a drain is up, the reconcile is aborted and can write no more", async () => {
  const { cluster, launch, names } = await setUp();
  await cluster.create(Secret, named("s"));
  const [clock, begun] = [new ManualClock(), gate()];
  async function reconcile(_secret, context) {
    begun.open();
    await never(context.signal);
    await context.cluster.create(ConfigMap, named("late"));
  }
  const { stop } = launch([controller(Secret, { reconcile })], { clock });
  await begun.opened;
  const stopped = stop();
  clock.advance(25_000);
  await stopped;
  expect(await names(ConfigMap)).toEqual([]);
});

test("a run waits for a CRD that is not there yet, unless that is fatal, and can be stopped meanwhile", async () => {
  const { define, launch, group } = await setUp();
  const Widget = { group, version: "v1", kind: "Widget", plural: "widgets", namespaced: true };
  const widgets = controller(Widget, { reconcile() {} });
  const strict = launch([widgets], { cache: { isFatal: () => true } });
  await expect(strict.running.stopped).rejects.toMatchObject({ code: "NotFound" });
  await expect(strict.running.ready).rejects.toMatchObject({ code: "NotFound" });

  const [patient, stopped] = [launch([widgets]), launch([widgets])];
  await eventually(() => patient.logs[0]?.msg).toContain(`Cannot follow widgets.${group}`);
  await stopped.stop();
  await define();
  await patient.running.ready;
});

test("run resolves at once on a signal that has aborted, and rejects for a setup that throws", async () => {
  const { cluster, launch } = await setUp();
  await run([idler], { cluster, signal: AbortSignal.abort(), leaderElection: true });
  const setup = () => Promise.reject(new Error("no licence"));
  const { running } = launch([idler, controller(ConfigMap, { setup, reconcile() {} })]);
  await expect(running.stopped).rejects.toThrow("no licence");
});

test("only the holder of the Lease works, and a clean stop hands over with no wait", async () => {
  const { cluster, launch } = await setUp();
  // Time stands still, so neither a lapse nor a poll can explain the handover.
  const options = {
    leaderElection: true,
    clock: new ManualClock(Date.parse("2030-01-01T00:00:00Z")),
  };
  const first = launch([idler], options);
  await first.running.ready;
  const second = launch([idler], options);
  await second.running.idle();
  expect(second.spy.calls.filter(({ kind }) => kind === "Secret")).toEqual([]);
  const { spec } = await cluster.get(Lease, "secrets");
  expect(spec).toMatchObject({
    leaseDurationSeconds: 15,
    renewTime: "2030-01-01T00:00:00.000000Z",
  });

  await first.stop();
  await second.running.ready;
  const next = (await cluster.get(Lease, "secrets")).spec;
  expect([next.holderIdentity === spec.holderIdentity, next.leaseTransitions]).toEqual([false, 1]);
  await second.stop();
  expect((await cluster.get(Lease, "secrets")).spec.holderIdentity).toBe("");
});

test("another's Lease is respected for its own duration from when it was last seen to change", async () => {
  const { cluster, launch, edit } = await setUp();
  const spec = {
    holderIdentity: "go",
    leaseDurationSeconds: 60,
    renewTime: "2001-01-01T00:00:00.000000Z",
  };
  await cluster.create(Lease, named("secrets", { spec }));
  const clock = watchedClock();
  const { running, spy } = launch([idler], { leaderElection: true, clock });
  await clock.firstPause();
  await edit(Lease, "secrets", { spec: { renewTime: "2001-01-01T00:00:02.000000Z" } });
  await clock.turn(50_000);
  await clock.turn(59_000);
  expect(spy.writes()).toEqual([]);
  clock.advance(2400);
  await running.ready;
});

test("a seed repeats how long a candidate waits between looks at the Lease", async () => {
  const { cluster, launch } = await setUp();
  const spec = { holderIdentity: "go", leaseDurationSeconds: 60 };
  await cluster.create(Lease, named("secrets", { spec }));
  async function delaysWith(seed) {
    const clock = watchedClock(0);
    launch([idler], { leaderElection: { identity: "candidate" }, clock, seed });
    await clock.firstPause();
    return clock.delays.filter(isPause);
  }
  const [first, again, other] = await Promise.all(["a", "a", "b"].map(delaysWith));
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

test.each([
  ["cannot be renewed", "could not be renewed in time"],
  ["is taken", "was taken or deleted"],
])("when the Lease %s, work is aborted, and later the run leads again", async (how, message) => {
  const { cluster, launch, edit } = await setUp();
  await cluster.create(Secret, named("s"));
  const signals = [];
  async function reconcile(_secret, { signal }) {
    if (signals.push(signal) === 1) await never(signal);
  }
  const clock = watchedClock();
  const { spy, logs } = launch([controller(Secret, { reconcile })], {
    leaderElection: true,
    clock,
  });
  await eventually(() => signals.length).toBe(1);
  for (let renewals = 0; renewals < 6; renewals++) await clock.turn(2000);

  if (how === "is taken") {
    await edit(Lease, "secrets", { spec: { holderIdentity: "other" } });
    await clock.turn(2000);
  } else {
    spy.intercept = () => Promise.reject(refusal(500, "InternalError"));
    for (let renewals = 0; renewals < 4; renewals++) await clock.turn(2000);
    expect(signals[0].aborted).toBe(false);
    await clock.turn(2000);
    spy.intercept = (_call, send) => send();
  }
  expect(signals[0].reason).toMatchObject({ code: "LEASE_LOST" });
  expect(logs.map(({ msg }) => msg).join()).toContain(message);
  clock.advance(16_000);
  await eventually(() => signals.length).toBe(2);
});

test("a process that wakes from a pause past its deadline writes nothing, though no timer has fired", async () => {
  const { cluster, launch, names } = await setUp();
  await cluster.create(Secret, named("s"));
  const clock = new ManualClock(Date.now());
  const outcome = gate();
  async function reconcile(_secret, context) {
    const later = clock.now() + 10_000;
    clock.now = () => later;
    outcome.open(await context.cluster.create(ConfigMap, named("late")).catch((error) => error));
  }
  const { stop } = launch([controller(Secret, { reconcile })], { leaderElection: true, clock });
  expect(await outcome.opened).toMatchObject({ code: "LEASE_LOST" });
  await stop();
  expect(await names(ConfigMap)).toEqual([]);
});

test("health and metrics are served only if asked for, under controller-runtime's names", async () => {
  const { cluster, launch } = await setUp();
  expect(await launch([idler]).running.listening).toEqual({});

  await cluster.create(Secret, named("s"));
  const [port, listed] = [await freePort(), gate()];
  const failing = controller(Secret, { reconcile: () => Promise.reject(new Error("no")) });
  const { running, stop } = launch([failing], {
    clock: new ManualClock(Date.now()),
    leaderElection: true,
    health: { port },
    metrics: { port, extra: () => "mine 1\n" },
    intercept: (call, send) => (call.verb === "list" ? listed.opened.then(send) : send()),
  });
  await running.listening;
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  const codes = () =>
    Promise.all(["/healthz", "/readyz", "/"].map(async (it) => (await get(it)).status));
  expect(await codes()).toEqual([200, 503, 404]);
  listed.open();
  await running.idle();
  expect(await codes()).toEqual([200, 200, 404]);
  expect((await (await get("/metrics")).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'controller_runtime_reconcile_total{controller="secret",result="error"} 1',
      'controller_runtime_reconcile_total{controller="secret",result="success"} 0',
      'controller_runtime_reconcile_errors_total{controller="secret"} 1',
      'controller_runtime_reconcile_time_seconds_count{controller="secret"} 1',
      'controller_runtime_max_concurrent_reconciles{controller="secret"} 8',
      'workqueue_depth{name="secret",controller="secret"} 0',
      'workqueue_retries_total{name="secret",controller="secret"} 1',
      'leader_election_master_status{name="secrets"} 1',
      "mine 1",
    ]),
  );

  await expect(launch([idler], { health: { port } }).running.stopped).rejects.toThrow(
    '"health.port"',
  );
  await stop();
  await expect(get("/healthz")).rejects.toThrow();
});

test("the generated Deployment's variables ask for an election, health and metrics", async () => {
  const { launch, cluster, namespace } = await setUp();
  const options = { name: "a", namespace, image: "a", namespaces: [namespace] };
  const [container] = manifestsFor([idler], options).at(-1).spec.template.spec.containers;
  const anyPort = ({ name, value }) => [name, /^\d+$/.test(value) ? "0" : value];
  const env = Object.fromEntries(container.env.map(anyPort));
  const { running } = launch([idler], { env, cache: undefined });
  await running.ready;
  const { health, metrics } = await running.listening;
  const code = async (port, path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
  expect([await code(health, "/readyz"), await code(health, "/metrics")]).toEqual([200, 404]);
  expect([await code(metrics, "/healthz"), await code(metrics, "/metrics")]).toEqual([200, 200]);
  expect(await cluster.get(Lease, "secrets")).toBeDefined();
});
