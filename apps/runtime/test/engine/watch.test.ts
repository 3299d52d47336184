import { text } from "node:stream/consumers";
import { ConfigMap } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { configMap, startPlane } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const write = { fieldManager: "test" };
const summary = ({ type, object }) => `${type} ${object.metadata.name}`;

/** Rewrites one object with 40 MB in all, which is more than history and a backlog may hold. */
async function flood(cluster) {
  for (let round = 0; round < 50; round++) {
    await cluster.apply(ConfigMap, configMap("big", { k: `${round}`.padEnd(900_000) }), write);
  }
}

test("a watch with no version starts from the current state", async () => {
  const { cluster, http } = await startPlane();
  await cluster.create(ConfigMap, configMap("old"), write);
  const watch = await http.watch(`${PATH}?watch=true`);
  await cluster.create(ConfigMap, configMap("new"), write);
  expect([await watch.next(), await watch.next()].map(summary)).toEqual(["ADDED old", "ADDED new"]);
});

test("initial events end with an annotated bookmark, from which a watch resumes", async () => {
  const { cluster, http } = await startPlane();
  await cluster.create(ConfigMap, configMap("old"), write);
  const query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
  const watch = await http.watch(`${PATH}?watch=true&${query}`);
  expect(summary(await watch.next())).toBe("ADDED old");
  const { type, object } = await watch.next();
  expect([type, object.kind]).toEqual(["BOOKMARK", "ConfigMap"]);
  expect(object.metadata.annotations).toEqual({ "k8s.io/initial-events-end": "true" });

  await cluster.create(ConfigMap, configMap("new"), write);
  const resumed = await http.watch(
    `${PATH}?watch=1&resourceVersion=${object.metadata.resourceVersion}`,
  );
  expect(summary(await resumed.next())).toBe("ADDED new");
});

test("a quiet watch gets bookmarks, and ends at its timeout", async () => {
  const clock = new ManualClock(Date.now());
  const { cluster, http } = await startPlane({ clock });
  const query = "labelSelector=none&allowWatchBookmarks=true&timeoutSeconds=90";
  const watch = await http.watch(`${PATH}?watch=true&${query}`);
  const { resourceVersion } = (await cluster.create(ConfigMap, configMap("a"), write)).metadata;
  for (const elapsedMs of [60_000, 30_000]) {
    clock.advance(elapsedMs);
    expect(await watch.next()).toMatchObject({
      type: "BOOKMARK",
      object: { metadata: { resourceVersion } },
    });
  }
  expect(await watch.next()).toBeUndefined();
});

test("a watch with no timeout of its own ends after an hour", async () => {
  const clock = new ManualClock(Date.now());
  const { cluster, http } = await startPlane({ clock });
  const watch = await http.watch(`${PATH}?watch=true`);
  clock.advance(3_599_000);
  await cluster.create(ConfigMap, configMap("a"), write);
  expect(summary(await watch.next())).toBe("ADDED a");
  clock.advance(1000);
  expect(await watch.next()).toBeUndefined();
});

test("past the kept history, watches and pages get 410, but not those of a quiet resource", async () => {
  const { cluster, http } = await startPlane();
  for (const name of ["a", "b"]) await cluster.create(ConfigMap, configMap(name), write);
  const { metadata } = (await http.send("GET", `${PATH}?limit=1`)).body;
  await flood(cluster);

  const from = `watch=true&resourceVersion=${metadata.resourceVersion}`;
  const gone = { code: 410, reason: "Expired" };
  expect(await (await http.watch(`${PATH}?${from}`)).next()).toMatchObject({
    type: "ERROR",
    object: gone,
  });
  expect((await http.send("GET", `${PATH}?continue=${metadata.continue}`)).body).toMatchObject(
    gone,
  );
  const quiet = await http.watch(`/api/v1/secrets?${from}`);
  await http.send("POST", "/api/v1/namespaces/default/secrets", { metadata: { name: "s" } });
  expect(summary(await quiet.next())).toBe("ADDED s");
});

test("a stalled watcher is closed after whole events, and delays nobody", async () => {
  const { cluster, http, server } = await startPlane();
  const stalled = await http.open("GET", `${PATH}?watch=true`);
  const lively = await http.watch(`${PATH}?watch=true&fieldSelector=metadata.name%3Dlast`);
  await flood(cluster);
  await flood(cluster);
  await cluster.create(ConfigMap, configMap("last"), write);
  expect(summary(await lively.next())).toBe("ADDED last");

  const events = (await text(stalled)).trimEnd().split("\n").map(JSON.parse);
  expect(events.length).toBeLessThan(50);
  expect(events.map(({ object }) => Number(object.data.k))).toEqual(
    events.map((_, index) => index),
  );
  lively.close();
  await eventually(() => expect(server.inFlight.watches).toBe(0));
});

test("only the first Table of a watch has columns", async () => {
  const { cluster, http } = await startPlane();
  for (const name of ["a", "b"]) await cluster.create(ConfigMap, configMap(name), write);
  const headers = { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" };
  const watch = await http.watch(`${PATH}?watch=true`, { headers });
  const [first, second] = [(await watch.next()).object, (await watch.next()).object];
  expect(first.columnDefinitions[0].name).toBe("Name");
  expect(second).toMatchObject({
    columnDefinitions: null,
    rows: [{ cells: expect.arrayContaining(["b"]) }],
  });
});
