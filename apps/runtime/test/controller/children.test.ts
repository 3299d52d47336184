import { conditionOf } from "@slipway/client";
import {
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
} from "@slipway/client/kinds";
import { controller } from "@slipway/controller";
import { expect, test } from "vitest";
import { eventually, gate, setUp } from "./support.ts";

const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } };

/** A ConfigMap for each part. */
const parts = (Widget, after = (_widget, _context) => {}) =>
  controller(Widget, {
    owns: [ConfigMap, PersistentVolumeClaim],
    async reconcile(widget, context) {
      for (const part of widget.spec.parts) {
        await context.apply(ConfigMap, named(part, { data: { size: `${widget.spec.size}` } }));
      }
      return after(widget, context);
    },
  });

async function reconciled({ cluster }, Widget, generation) {
  await eventually(async () => (await cluster.get(Widget, "w")).status?.observedGeneration).toBe(
    generation,
  );
}

test("a child gets its namespace and owner, in one write, and is repaired", async () => {
  const world = await setUp();
  const { cluster, define, launch, edit, namespace } = world;
  const Widget = await define();
  const widget = await cluster.create(Widget, named("w", { spec: { parts: ["a"] } }));
  const { running, spy } = launch([parts(Widget)]);
  await running.idle();
  expect(spy.writes()).toEqual(["apply ConfigMap a", "replace Widget w status"]);
  expect(spy.calls.filter(({ verb }) => verb === "get")).toEqual([]);
  expect((await cluster.get(ConfigMap, "a")).metadata).toMatchObject({
    namespace,
    ownerReferences: [{ kind: "Widget", name: "w", uid: widget.metadata.uid, controller: true }],
  });

  const data = async () => (await cluster.get(ConfigMap, "a"))?.data;
  await edit(ConfigMap, "a", { data: { size: "9", theirs: "kept" } });
  await eventually(data).toEqual({ size: "1", theirs: "kept" });
  await cluster.delete(ConfigMap, "a");
  await eventually(data).toEqual({ size: "1" });
});

test("what the server rewrites is not applied again, after a restart either, but drift is", async () => {
  const world = await setUp();
  const { cluster, define, launch, edit } = world;
  const Widget = await define();
  const labels = { app: "w" };
  const container = (size) => ({
    name: "main",
    image: "nginx",
    args: [],
    tty: false,
    env: [
      { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      { name: "EMPTY", value: "" },
    ],
    ports: [{ containerPort: 80 }],
    resources: { requests: { cpu: size / 2, memory: "1024Mi" }, limits: undefined },
  });
  const widgets = controller(Widget, {
    owns: [Deployment, StatefulSet, Service, Secret, ConfigMap],
    async reconcile({ spec: { size } }, context) {
      const template = { metadata: { labels }, spec: { containers: [container(size)] } };
      const spec = { replicas: 0, selector: { matchLabels: labels }, template };
      const volumeClaimTemplates = [named("data", { spec: claim })];
      await context.apply(Deployment, named("w", { spec }));
      await context.apply(StatefulSet, named("w", { spec: { ...spec, volumeClaimTemplates } }));
      await context.apply(
        Service,
        named("w", { spec: { selector: labels, ports: [{ port: 80 }] } }),
      );
      await context.apply(Secret, named("w", { stringData: { [`key${size}`]: "value" } }));
      await context.apply(ConfigMap, { metadata: { name: "w", labels: {} }, data: {} });
    },
  });
  await cluster.create(Widget, named("w"));
  const first = launch([widgets]);
  await first.running.idle();
  await first.stop();
  expect(first.spy.writes()).toHaveLength(6);
  expect(first.logs.filter(({ level }) => level !== "info")).toEqual([]);

  const { running, spy } = launch([widgets]);
  await running.idle();
  expect(spy.writes()).toEqual([]);

  await edit(Deployment, "w", { spec: { replicas: 2 } });
  await eventually(async () => (await cluster.get(Deployment, "w")).spec.replicas).toBe(0);
  await edit(Widget, "w", { spec: { size: 2 } });
  await reconciled(world, Widget, 2);
  expect((await cluster.get(Secret, "w")).data).toEqual({ key2: btoa("value") });
  expect((await cluster.get(Secret, "w")).metadata.annotations).toBeUndefined();
  const { containers } = (await cluster.get(Deployment, "w")).spec.template.spec;
  expect(containers[0].resources.requests.cpu).toBe("1");
  expect(spy.writes().filter((write) => /Service|ConfigMap/.test(write))).toEqual([]);
});

test.each([
  ["is in the cache", false],
  ["has not reached the cache", true],
])("an object of somebody else's that %s is refused, until it goes", async (_, isHidden) => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  const { running, spy } = launch([parts(Widget)]);
  await running.ready;
  const release = isHidden ? spy.hold(ConfigMap) : () => {};
  const theirs = await cluster.create(ConfigMap, named("a", { data: { size: "theirs" } }));
  await cluster.create(Widget, named("w", { spec: { parts: ["a"] } }));
  const ready = async () => conditionOf(await cluster.get(Widget, "w"), "Ready");
  await eventually(ready).toMatchObject({
    status: "False",
    message: /ConfigMap a: it already exists/,
  });
  expect(await cluster.get(ConfigMap, "a")).toEqual(theirs);

  release();
  await cluster.delete(ConfigMap, "a");
  await eventually(ready).toBeUndefined();
  expect((await cluster.get(ConfigMap, "a")).data).toEqual({ size: "1" });
});

test("a child that is no longer applied is deleted, even if it was applied before a restart", async () => {
  const world = await setUp();
  const { cluster, define, launch, edit, names } = world;
  const Widget = await define();
  const widget = await cluster.create(Widget, named("w", { spec: { parts: ["a", "b", "c"] } }));
  const { apiVersion, kind, metadata } = widget;
  const ownerReferences = [{ apiVersion, kind, name: "w", uid: metadata.uid, controller: true }];
  await cluster.create(ConfigMap, { metadata: { name: "by-hand", ownerReferences } });
  const first = launch([parts(Widget)]);
  await first.running.idle();
  await edit(Widget, "w", { spec: { parts: ["a", "b"] } });
  await reconciled(world, Widget, 2);
  expect(await names(ConfigMap)).toEqual(["a", "b", "by-hand"]);
  await first.stop();

  await edit(Widget, "w", { spec: { parts: ["a"] } });
  await launch([parts(Widget)]).running.idle();
  expect(await names(ConfigMap)).toEqual(["a", "by-hand"]);
});

test.each([
  ["applies nothing", [], () => {}],
  ["calls keep()", ["a"], (context) => context.keep()],
  ["fails", ["a"], () => Promise.reject(new Error("no"))],
])("a reconcile that %s prunes nothing", async (_, remaining, act) => {
  const { cluster, define, launch, edit, names } = await setUp();
  const Widget = await define();
  await cluster.create(Widget, named("w", { spec: { parts: ["a", "b"] } }));
  const reached = gate();
  const { running } = launch([
    parts(Widget, (widget, context) => {
      if (widget.metadata.generation === 1) return;
      reached.open();
      return act(context);
    }),
  ]);
  await running.idle();
  await edit(Widget, "w", { spec: { parts: remaining } });
  await reached.opened;
  await running.idle();
  expect(await names(ConfigMap)).toEqual(["a", "b"]);
});

test("a claim is never pruned", async () => {
  const world = await setUp();
  const { cluster, define, launch, edit } = world;
  const Widget = await define();
  await cluster.create(Widget, named("w", { spec: { parts: ["a"] } }));
  const { running, spy } = launch([
    parts(Widget, async ({ spec }, context) => {
      if (spec.size === 1)
        await context.apply(PersistentVolumeClaim, named("data", { spec: claim }));
    }),
  ]);
  await running.idle();
  await edit(Widget, "w", { spec: { size: 2 } });
  await reconciled(world, Widget, 2);
  expect(spy.writes().filter((write) => write.includes("Claim"))).toEqual([
    "apply PersistentVolumeClaim data",
  ]);
});

test("a reconcile sees its own writes while the watches are held back", async () => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  const seen = [];
  const widgets = controller(Widget, {
    owns: [Secret],
    reads: [ConfigMap],
    async reconcile(widget, context) {
      const secret = await context.get(Secret, "w");
      seen.push([widget.status?.size, secret?.data.password]);
      await context.apply(
        Secret,
        named("w", { data: secret?.data ?? { password: btoa(`${seen.length}`) } }),
      );
      if (seen.length === 1) {
        await context.cluster.create(ConfigMap, named("scratch"));
        expect((await context.list(ConfigMap)).items.map((it) => it.metadata.name)).toContain(
          "scratch",
        );
        await context.cluster.delete(ConfigMap, "scratch");
      }
      expect(await context.get(ConfigMap, "scratch")).toBeUndefined();
      return {
        status: { size: Math.min(seen.length, 3) },
        requeueAfter: seen.length < 3 ? 0 : undefined,
      };
    },
  });
  const { running, spy, logs } = launch([widgets], {
    intercept(call, send) {
      if (call.verb === "apply")
        for (const kind of [Widget, Secret, ConfigMap]) releases.push(spy.hold(kind));
      return send();
    },
  });
  const releases = [];
  await running.ready;
  await cluster.create(Widget, named("w"));
  await eventually(() => seen.length).toBe(3);
  expect(seen).toEqual([
    [undefined, undefined],
    [1, btoa("1")],
    [2, btoa("1")],
  ]);

  for (const release of releases) release();
  await running.idle();
  expect(spy.writes().filter((write) => write.includes("Secret"))).toEqual(["apply Secret w"]);
  expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
});

test("an owner with no namespace has children in any, and of its own kinds", async () => {
  const { cluster, define, launch, namespace, edit } = await setUp();
  const [Widget, Fleet] = await Promise.all([
    define(),
    define({ kind: "Fleet", scope: "Cluster" }),
  ]);
  const fleets = controller(Fleet, {
    owns: [Widget],
    async reconcile(_fleet, context) {
      await context.apply(Widget, { metadata: { name: "w", namespace }, spec: { size: 3 } });
    },
  });
  await cluster.create(Fleet, named("f"));
  const first = launch([fleets]);
  await first.running.idle();
  await edit(Widget, "w", { spec: { size: 4 } });
  await eventually(async () => (await cluster.get(Widget, "w")).spec.size).toBe(3);
  await first.stop();
  const { running, spy } = launch([fleets]);
  await running.idle();
  expect(spy.writes()).toEqual([]);
});

test.each([
  [(context) => context.apply(Secret, named("s")), 'Add it to the controller\'s "owns"'],
  [(context) => context.get(Secret, "s"), 'Add it to "reads"'],
  [(context) => context.apply(ConfigMap, { metadata: {} }), "no metadata.name"],
  [
    (context) => context.apply(ConfigMap, { metadata: { name: "a", namespace: "x" } }),
    "its owner's namespace",
  ],
  [(context) => context.get(ConfigMap, { name: "a", namespace: "x" }), "cache.namespaces"],
  [() => ({ requeueafter: "1s" }), "reconcile().requeueafter: unknown"],
  [() => ({ requeueAfter: "soon" }), "reconcile().requeueAfter: expected milliseconds"],
])("a mistake in a reconcile is shown, and not retried: %#", async (mistake, message) => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  await cluster.create(Widget, named("w"));
  const { running, logs } = launch([parts(Widget, (_widget, context) => mistake(context))]);
  await running.idle();
  expect(conditionOf(await cluster.get(Widget, "w"), "Ready").message).toContain(message);
  expect(logs.filter(({ level }) => level === "error")).toMatchObject([{ final: true }]);
});

test("a reconcile that fails is not over until its other applies are", async () => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  await cluster.create(Widget, named("w"));
  const [failed, order] = [gate(), []];
  const both = (_widget, context) =>
    Promise.all([
      context.apply(ConfigMap, named("slow")),
      context.apply(Secret, named("not-owned")).finally(failed.open),
    ]);
  async function intercept({ verb }, send) {
    if (verb === "apply") await failed.opened;
    if (verb === "replace") order.push("status");
    return verb === "apply" ? send().finally(() => order.push("child")) : send();
  }
  await launch([parts(Widget, both)], { intercept }).running.idle();
  expect(order.slice(0, 2)).toEqual(["child", "status"]);
});

test.each([
  ["data.key", { data: { key: 918273645 } }],
  ["data.key", { data: { key: { password: "918273645" } } }],
  ["data", { data: "918273645" }],
  ["stringData.key", { stringData: { key: 918273645 } }],
  ["stringData", { stringData: ["918273645"] }],
])("a Secret whose %s has the wrong type is refused without its value", async (path, content) => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  await cluster.create(Widget, named("w"));
  const reconcile = async (_widget, { apply }) => void (await apply(Secret, named("s", content)));
  const { running, logs } = launch([controller(Widget, { owns: [Secret], reconcile })]);
  await running.idle();
  const { message } = conditionOf(await cluster.get(Widget, "w"), "Ready");
  expect(message).toContain(`${path} of the Secret s must be`);
  expect(JSON.stringify([message, logs])).not.toContain("918273645");
});
