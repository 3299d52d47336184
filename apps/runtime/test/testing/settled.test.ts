import { connect } from "@slipway/client";
import { ConfigMap, Deployment, Pod, Secret } from "@slipway/client/kinds";
import { controller, start } from "@slipway/controller";
import { sleep } from "@slipway/core";
import { expect, onTestFinished, test } from "vitest";
import { startControlPlane } from "../../dist/index.js";
import { named, painter, planeWith, Widget } from "./support.ts";

const web = (replicas, annotations) => {
  const labels = { app: "web" };
  const spec = { containers: [{ name: "web", image: "web:1" }] };
  const template = { metadata: { labels, annotations }, spec };
  return named("web", { spec: { replicas, selector: { matchLabels: labels }, template } });
};

test.for([true, false])(
  "settled() waits for all that a write causes (virtual time: %s)",
  async (virtualTime) => {
    const deployer = controller(Widget, {
      owns: [Deployment],
      async reconcile(_, context) {
        // Work outside the cluster, which no quiet period would outlast for certain.
        await sleep(15);
        const { status } = await context.apply(Deployment, web(4));
        return { status: { note: `${status.availableReplicas ?? 0} available` } };
      },
    });
    const { cluster, settled } = await planeWith([deployer], { nodes: 2, virtualTime });
    for (let round = 0; round < 3; round++) {
      void cluster.create(Widget, named("w"));
      await settled();
      expect((await cluster.get(Widget, "w")).status.note).toBe("4 available");
      await cluster.delete(Widget, "w");
      await settled();
      expect((await cluster.list(Pod)).items).toEqual([]);
    }
  },
);

test("a reconcile that asks to return at once leaves the event loop free", async () => {
  let isOver = false;
  const eager = controller(Widget, { reconcile: () => (isOver ? {} : { requeueAfter: 0 }) });
  const { cluster, settled } = await planeWith([eager]);
  await cluster.create(Widget, named("w"));
  await sleep(20);
  isOver = true;
  await settled();
  expect((await cluster.get(Widget, "w")).status.observedGeneration).toBe(1);
});

test("a failure is cleared from an object that has no managed fields", async () => {
  let isBroken = true;
  function reconcile() {
    if (isBroken) throw new Error("broken");
  }
  const { cluster, settled, advance } = await planeWith([controller(Widget, { reconcile })]);
  await cluster.create(Widget, named("w"));
  await settled();
  await cluster.patch(Widget, "w", { type: "merge", body: { metadata: { managedFields: [{}] } } });
  const { metadata, status } = await cluster.get(Widget, "w");
  expect([metadata.managedFields, status.conditions[0].reason]).toEqual([
    undefined,
    "ReconcileError",
  ]);
  isBroken = false;
  await advance("1m");
  expect((await cluster.get(Widget, "w")).status.conditions).toBeUndefined();
});

test("controllers run under their generated role", async () => {
  const spy = controller(Widget, { reconcile: (_, { cluster }) => cluster.get(Secret, "theirs") });
  const plane = await planeWith([spy]);
  await plane.cluster.create(Widget, named("w"));
  await plane.settled();
  expect(plane.errors[0]).toContain('cannot get resource "secrets"');
});

test("the start fails if a controller cannot fill its cache", async () => {
  const unserved = { group: "x.io", version: "v1", kind: "X", plural: "xs", namespaced: true };
  const starting = startControlPlane({ controllers: [painter({ reads: [unserved] })], log() {} });
  await expect(starting).rejects.toThrow("could not find the requested resource");
});

test("advance() fires each timer at its time, and a sleeping reconcile is idle", async () => {
  const times = [];
  const ticker = controller(Widget, {
    concurrency: 1,
    async reconcile({ metadata }, { clock, signal }) {
      await sleep(60_000, { clock, signal });
      times.push(`${metadata.name} ${new Date(clock.now()).toISOString().slice(11, 19)}`);
      return { requeueAfter: "1h" };
    },
  });
  const plane = await planeWith([ticker], { virtualTime: new Date("2040-01-01T00:00:00Z") });
  await plane.cluster.create(Widget, named("a"));
  const { metadata } = await plane.cluster.create(Widget, named("b"));
  expect(metadata.creationTimestamp).toBe("2040-01-01T00:00:00Z");
  await plane.settled();
  expect(times).toEqual([]);
  await plane.advance("1h3m");
  expect(times).toEqual(["a 00:01:00", "b 00:02:00", "a 01:02:00", "b 01:03:00"]);
});

test("virtual time moves Slipway's own controllers", async () => {
  const { cluster, advance } = await planeWith([], { nodes: 1 });
  await cluster.create(Deployment, web(1, { "slipway.dev/simulate": "unready" }));
  const reasons = async () =>
    (await cluster.get(Deployment, "web")).status.conditions.map((it) => it.reason);
  await advance("9m");
  expect(await reasons()).not.toContain("ProgressDeadlineExceeded");
  await advance("2m");
  expect(await reasons()).toContain("ProgressDeadlineExceeded");
});

test("a seed repeats uids, generated names and jitter", async () => {
  async function run(seed) {
    const tries = [];
    const failing = controller(Widget, {
      backoff: { baseMs: 10_000 },
      reconcile(_, { clock }) {
        tries.push(clock.now());
        throw new Error("no");
      },
    });
    const plane = await planeWith([failing], { seed, nodes: 2, virtualTime: new Date(0) });
    await Promise.all([
      plane.cluster.create(Deployment, web(5)),
      plane.cluster.create(Widget, named("w")),
    ]);
    await plane.advance("2m");
    const { items } = await plane.cluster.list(Pod);
    return { tries, pods: items.map(({ metadata }) => `${metadata.name} ${metadata.uid}`) };
  }
  const [first, again, other] = await Promise.all([1, 1, 2].map(run));
  expect(again).toEqual(first);
  expect(other.pods).not.toEqual(first.pods);
  expect(other.tries).not.toEqual(first.tries);
});

test("writes that never stop are named by object, field and writers, and no value is shown", async () => {
  const fighter = (name) =>
    controller(Secret, {
      name,
      async reconcile({ metadata }, { cluster }) {
        const claim = {
          metadata: { namespace: metadata.namespace, name: metadata.name },
          stringData: { owner: `hush-${name}` },
        };
        await cluster.apply(Secret, claim, { fieldManager: name, force: true });
      },
      rights: [{ kind: Secret, verbs: ["patch"] }],
    });
  const plane = await planeWith([fighter("left"), fighter("right")]);
  await plane.cluster.create(Secret, named("prize"));
  const error = await plane.settled().catch((thrown) => thrown);
  expect(error.code).toBe("NOT_SETTLED");
  expect(error.message).toMatch(
    /secrets default\/prize has changed .* at \.data\.owner\. .*operator/,
  );
  expect(error.message).toMatch(/left and right|right and left/);
  expect(error.message).not.toMatch(/hush|aHVzaC/);
});

test("endless children are named by their owner, whatever they are called", async () => {
  let made = 0;
  const breeder = painter({
    async reconcile(_, { apply }) {
      await apply(ConfigMap, named(`child-${made++}`));
    },
  });
  const plane = await planeWith([breeder]);
  await plane.cluster.create(Widget, named("w"));
  await expect(plane.settled({ maxWrites: 2 })).rejects.toThrow(
    /41 configmaps have been created for Widget default\/w\. .*operator/,
  );
});

test("a child for each of many owners is no loop", async () => {
  const plane = await planeWith([painter()]);
  const held = plane.inject({ resource: "widgets" }, { watch: "hold" });
  for (let i = 0; i < 45; i++) await plane.cluster.create(Widget, named(`w${i}`));
  held.remove();
  await plane.settled({ maxWrites: 2 });
  expect((await plane.cluster.list(ConfigMap)).items).toHaveLength(45);
});

test("a delayed watch does not pass for a waiting reconcile", async () => {
  const plane = await planeWith([painter({ reconcile: () => new Promise(() => {}) })]);
  const delay = plane.inject({ verb: "watch", resource: "configmaps" }, { delay: "1h" });
  plane.inject({ resource: "configmaps" }, { watch: "drop" });
  await plane.advance("5s");
  expect(delay.met).toBe(1);
  await plane.cluster.create(Widget, named("w"));
  await expect(plane.settled({ timeout: "200ms" })).rejects.toThrow("Not settled");
});

test("a stuck reconcile is named at the deadline, and does not hold up the stop", async () => {
  const plane = await planeWith([painter({ reconcile: () => new Promise(() => {}) })]);
  await plane.cluster.create(Widget, named("w"));
  await expect(plane.settled({ timeout: "200ms" })).rejects.toThrow(
    /the reconcile of default\/w by the controller widget\S* has not ended/,
  );
});

test("a controller over HTTP gets a quiet period", async () => {
  const plane = await planeWith([], { manifests: [Widget.crd] });
  const cluster = await connect({ kubeconfig: plane.kubeconfig });
  const stopping = new AbortController();
  const running = start([painter()], { cluster, signal: stopping.signal, log() {} });
  onTestFinished(async () => {
    stopping.abort();
    await running.stopped;
  });
  await running.ready;
  await plane.cluster.create(Widget, named("w"));
  await plane.settled({ quietFor: "1s" });
  expect((await plane.cluster.get(Widget, "w")).status.note).toBe("red");

  plane.clearRequests();
  await plane.advance("24h");
  expect(plane.requests).toEqual([]);
  expect(await plane.cluster.get(ConfigMap, "w")).toBeDefined();
});

test.for([
  [{ node: 2 }, "startControlPlane().node is unknown"],
  [{ nodes: "2" }, "nodes must be a whole number"],
  [{ pods: () => "ready" }, "pods needs nodes"],
  [{ controllers: painter() }, "controllers must be a list"],
  [{ virtualTime: "yes" }, "virtualTime must be true, false or a Date"],
])("bad options are refused (%#)", async ([options, message]) => {
  await expect(startControlPlane(options)).rejects.toThrow(message);
});

test("advance() needs virtual time and a duration", async () => {
  const plane = await planeWith([], { virtualTime: false });
  await expect(plane.advance("1m")).rejects.toThrow("virtualTime: true");
  await expect(plane.advance("soon")).rejects.toThrow("must be milliseconds, or a duration");
});
