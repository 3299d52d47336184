import { ConfigMap } from "@slipway/client/kinds";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openStore } from "../../dist/store/state-folder.js";
import { VOLATILE_STORE } from "../../dist/store/store.js";
import { eventually, tempFolder } from "../support/cli.ts";
import { configMap, connect, startPlane } from "../support/plane.ts";

const write = { fieldManager: "test" };
const versionOf = ({ metadata }) => Number(metadata.resourceVersion);
const sorted = (objects) =>
  [...objects].sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));

const operation = fc.record({
  verb: fc.constantFrom("create", "apply", "apply", "count", "count", "delete", "list"),
  name: fc.constantFrom("a", "b", "c", "d"),
  side: fc.constantFrom("left", "right"),
});

/** Reads, adds one and writes back, until no other writer gets in between. */
async function increment(cluster) {
  for (;;) {
    const counter = await cluster.get(ConfigMap, { namespace: "default", name: "counter" });
    counter.data.n = `${Number(counter.data.n) + 1}`;
    try {
      return await cluster.replace(ConfigMap, counter, write);
    } catch (error) {
      if (error.code !== "Conflict") throw error;
    }
  }
}

/** Lists and then watches until the object named `end` appears. */
async function follow(cluster, labelSelector) {
  const start = await cluster.list(ConfigMap, { labelSelector });
  const events = [];
  const { resourceVersion } = start;
  const done = (async () => {
    for await (const event of cluster.watch(ConfigMap, { labelSelector, resourceVersion })) {
      if (event.object.metadata.name === "end") return;
      if (event.type !== "BOOKMARK") events.push(event);
    }
  })();
  return { start, events, done, labelSelector };
}

/** The sequential model: the objects after applying every event up to a version, one by one. */
function replay({ start, events }, version = Infinity) {
  const objects = new Map(start.items.map((object) => [object.metadata.name, object]));
  let last = Number(start.resourceVersion);
  for (const { type, object } of events.filter((event) => versionOf(event.object) <= version)) {
    expect(versionOf(object)).toBeGreaterThan(last);
    expect(objects.has(object.metadata.name)).toBe(type !== "ADDED");
    last = versionOf(object);
    if (type === "DELETED") objects.delete(object.metadata.name);
    else objects.set(object.metadata.name, object);
  }
  return sorted(objects.values());
}

test.each([1, 2, 3])(
  "concurrent writers, listers and watchers see one history (seed %i)",
  async (seed) => {
    const plane = await startPlane({ store: await openStore(tempFolder()) });
    const cluster = await connect(plane.kubeconfigFile);
    await cluster.create(ConfigMap, configMap("counter", { n: "0" }), write);
    const everything = await follow(cluster, "");
    const [acknowledged, lists, followers] = [[], [], []];

    async function perform({ verb, name, side }, index) {
      const object = configMap(name, { n: `${index}` }, { labels: { side } });
      if (verb === "count") return increment(cluster);
      if (verb === "delete") return cluster.delete(ConfigMap, object.metadata);
      if (verb !== "list")
        return cluster[verb](ConfigMap, object, {
          ...write,
          force: verb === "apply" || undefined,
        });
      lists.push(await cluster.list(ConfigMap));
      if (followers.length < 12) followers.push(await follow(cluster, "side=left"));
    }
    const operations = fc.sample(operation, { seed, numRuns: 300 });
    const queue = operations.entries();
    async function work() {
      for (const [index, next] of queue) {
        const result = await perform(next, index).catch((error) => {
          expect(["AlreadyExists", "NotFound"]).toContain(error.code);
        });
        if (result) acknowledged.push(result);
      }
    }
    await Promise.all(Array.from({ length: 8 }, work));
    const { items: final } = await cluster.list(ConfigMap);
    await cluster.create(ConfigMap, configMap("end", null, { labels: { side: "left" } }), write);
    await Promise.all([everything, ...followers].map(({ done }) => done));

    const counts = operations.filter(({ verb }) => verb === "count").length;
    expect(final.find(({ metadata }) => metadata.name === "counter").data.n).toBe(`${counts}`);
    const written = everything.events
      .filter(({ type }) => type !== "DELETED")
      .map(({ object }) => object);
    expect(written).toEqual(acknowledged.sort((a, b) => versionOf(a) - versionOf(b)));
    for (const { items, resourceVersion } of lists) {
      expect(items).toEqual(replay(everything, Number(resourceVersion)));
    }
    const isLeft = ({ metadata }) => metadata.labels?.side === "left";
    for (const follower of followers) {
      for (const version of everything.events.map(({ object }) => versionOf(object))) {
        if (version < Number(follower.start.resourceVersion) || version % 7 !== 0) continue;
        expect(replay(follower, version)).toEqual(replay(everything, version).filter(isLeft));
      }
      expect(replay(follower)).toEqual(final.filter(isLeft));
    }
    await eventually(() => expect(plane.server.inFlight.watches).toBe(0));
  },
);

test("nobody sees a write until its commit is durable", async () => {
  const path = "/api/v1/namespaces/default/configmaps";
  let commit = async () => {};
  const { http } = await startPlane({ store: { ...VOLATILE_STORE, commit: () => commit() } });
  const watch = await http.watch(`${path}?watch=true`);

  let finishCommit;
  commit = () =>
    new Promise((resolve) => {
      finishCommit = resolve;
    });
  const seen = [];
  const answered = http.send("POST", path, configMap("a")).then(() => seen.push("caller"));
  const watched = watch.next().then(() => seen.push("watcher"));
  await eventually(() => expect(finishCommit).toBeDefined());

  const { code } = await http.send("GET", `${path}/a`);
  const { items } = (await http.send("GET", path)).body;
  const seenEarly = [...seen];
  commit = async () => {};
  finishCommit();
  expect({ code, items, seenEarly }).toEqual({ code: 404, items: [], seenEarly: [] });

  await Promise.all([answered, watched]);
  expect((await http.send("GET", `${path}/a`)).code).toBe(200);
  watch.close();
});

test("Services created at once never share a node port", async () => {
  const { cluster } = await startPlane();
  const services = { ...ConfigMap, kind: "Service", plural: "services" };
  const ports = Array.from({ length: 5 }, (_, n) => ({ name: `p${n}`, port: n + 1 }));
  const service = {
    metadata: { generateName: "s", namespace: "default" },
    spec: { type: "NodePort", ports },
  };
  const created = await Promise.all(
    Array.from({ length: 200 }, () => cluster.create(services, service, write)),
  );
  expect(new Set(created.flatMap(({ spec }) => spec.ports.map((it) => it.nodePort))).size).toBe(
    1000,
  );
});
