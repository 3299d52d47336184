import { gzipSync } from "node:zlib";
import { ConfigMap } from "@slipway/client/kinds";
import { Informer } from "@slipway/controller";
import { ManualClock } from "@slipway/core";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { refusal, startFaultyProxy } from "../support/faulty-proxy.ts";
import { configMap, connect, startPlane, WIDGETS } from "../support/plane.ts";

const write = { fieldManager: "test" };
const A = { namespace: "default", name: "a" };

async function behindProxy(decide, options) {
  const { cluster: direct, kubeconfigFile } = await startPlane();
  const proxy = await startFaultyProxy(kubeconfigFile, decide);
  return {
    direct,
    requests: proxy.requests,
    cluster: await connect(proxy.kubeconfigFile, options),
  };
}

/** Answers the requests that match with each of the faults in turn, and then passes them on. */
const inTurn =
  (faults, matches = () => true) =>
  (request) =>
    matches(request) ? faults.shift() : undefined;

describe("requests", () => {
  test("outlast resets, lost replies, overload and a webhook that is starting", async () => {
    const webhook = refusal(500, "InternalError", 'failed calling webhook "w": connection refused');
    const { cluster } = await behindProxy(inTurn(["reset", "lose-reply", { code: 503 }, webhook]));
    const reasons = [];
    const onRetry = (why) => reasons.push(why);
    const applied = await cluster.apply(ConfigMap, configMap("a", { k: "v" }), {
      ...write,
      onRetry,
    });
    expect(applied.data).toEqual({ k: "v" });
    expect(reasons).toHaveLength(4);
    expect(reasons[3]).toContain("webhook");
  });

  test("wait as long as Retry-After says", async () => {
    const clock = new ManualClock();
    const busy = refusal(429, "TooManyRequests", "busy", { "retry-after": "7" });
    const { cluster, requests } = await behindProxy(inTurn([busy]), { clock });
    const delays = [];
    clock.setTimer = (delayMs, callback) => {
      delays.push(delayMs);
      setImmediate(callback);
      return () => {};
    };
    expect(await cluster.get(ConfigMap, A)).toBeUndefined();
    expect([delays, requests.length]).toEqual([[7000], 2]);
  });

  test("stop at the deadline, and at once for a refusal that will not pass", async () => {
    const denied = refusal(400, "BadRequest", 'admission webhook "w" denied the request');
    const { cluster } = await behindProxy(({ method }) => (method === "GET" ? "reset" : denied));
    const deadline = new AbortController();
    const options = { signal: deadline.signal, onRetry: () => deadline.abort("late") };
    await expect(cluster.get(ConfigMap, A, options)).rejects.toBe("late");
    await expect(cluster.apply(ConfigMap, configMap("a"), write)).rejects.toThrow("denied");
  });

  test("are bounded in number", async () => {
    const { cluster, requests } = await behindProxy(() => "stall");
    const stop = new AbortController();
    const calls = Array.from({ length: 40 }, () =>
      cluster.get(ConfigMap, A, { signal: AbortSignal.any([stop.signal]) }),
    );
    await eventually(() => expect(requests.length).toBeGreaterThanOrEqual(16));
    stop.abort();
    await Promise.allSettled(calls);
    expect(requests).toHaveLength(16);
  });

  test("never take an unserved resource for a missing object, or an empty name for all", async () => {
    const { cluster, requests } = await behindProxy();
    await expect(cluster.delete(ConfigMap, { ...A, name: "" })).rejects.toThrow("invalid name");
    expect(requests).toEqual([]);
    await expect(cluster.get(WIDGETS, A)).rejects.toMatchObject({ code: "NotFound" });
  });

  test("read compressed replies", async () => {
    const body = gzipSync(JSON.stringify(configMap("a")));
    const { cluster } = await behindProxy(() => ({
      code: 200,
      headers: { "content-encoding": "gzip" },
      body,
    }));
    expect(await cluster.get(ConfigMap, A)).toEqual(configMap("a"));
  });
});

test("aggregated discovery survives one stale API", async () => {
  const items = [
    { metadata: { name: "batch" }, versions: [{ version: "v1", freshness: "Stale" }] },
  ];
  const { cluster } = await behindProxy(({ url }) =>
    url === "/apis" ? { code: 200, body: { items } } : undefined,
  );
  const { resources, failures } = await cluster.discover();
  expect([...failures.keys()]).toEqual(["batch/v1"]);
  expect(resources).toContainEqual(expect.objectContaining({ kind: "Pod", shortNames: ["po"] }));
});

test("plain discovery survives one broken API", async () => {
  const groups = ["apps/v1", "batch/v1"].map((groupVersion) => ({ versions: [{ groupVersion }] }));
  const replies = { "/apis": { code: 200, body: { groups } }, "/apis/batch/v1": { code: 503 } };
  const { cluster } = await behindProxy(({ url }) => replies[url]);
  const { resources, failures } = await cluster.discover();
  expect([...failures.keys()]).toEqual(["batch/v1"]);
  expect(resources).toContainEqual(
    expect.objectContaining({ kind: "Deployment", shortNames: ["deploy"] }),
  );
});

test.each([[[]], [[refusal(410, "Expired", "too old")]]])(
  "a list gathers every page (faults: %j)",
  async (faults) => {
    const { cluster, direct, requests } = await behindProxy(
      inTurn([...faults], ({ url }) => url.includes("continue")),
    );
    const names = Array.from({ length: 510 }, (_, n) => `c${1000 + n}`);
    await Promise.all(names.map((name) => direct.create(ConfigMap, configMap(name), write)));
    const { items } = await cluster.list(ConfigMap);
    expect(items.map(({ kind, metadata }) => kind + metadata.name)).toEqual(
      names.map((name) => `ConfigMap${name}`),
    );
    expect(requests).toHaveLength(2 + faults.length);
  },
);

describe("an informer", () => {
  const gone = {
    code: 200,
    body: `${JSON.stringify({ type: "ERROR", object: refusal(410, "Expired", "old").body })}\n`,
  };
  test.each([
    ["resumes after a silent connection", ["stall"], 1],
    ["resumes after an early end and an error", [{ code: 200, body: "" }, { code: 500 }], 1],
    ["lists again on 410", [gone], 2],
  ])("%s, and reports each change once", async (_, faults, lists) => {
    const { cluster, direct, requests } = await behindProxy(
      inTurn(faults, (it) => it.isWatch),
      { watchSeconds: 1 },
    );
    for (const name of ["a", "same"]) await direct.create(ConfigMap, configMap(name), write);
    const stop = new AbortController();
    const changes = [];
    const onChange = ({ key, current }) => changes.push(`${current ? "+" : "-"}${key}`);
    const informer = new Informer(cluster, ConfigMap, { signal: stop.signal, onChange });
    onTestFinished(() => stop.abort());
    await informer.synced;
    await direct.delete(ConfigMap, A);
    await direct.create(ConfigMap, configMap("b"), write);

    await eventually(() => expect(informer.get("default/b")).toBeDefined());
    expect(changes).toEqual(["+default/a", "+default/same", "-default/a", "+default/b"]);
    expect(requests.filter(({ isWatch }) => !isWatch)).toHaveLength(lists);
    stop.abort();
    await informer.stopped;
  });

  test("backs off further each time that a watch ends at once", async () => {
    const stop = new AbortController();
    const delays = [];
    const setTimer = (delayMs, callback) => {
      if (delays.push(delayMs) === 6) stop.abort();
      setImmediate(callback);
      return () => {};
    };
    const cluster = { list: async () => ({ items: [], resourceVersion: "1" }), watch: () => [] };
    await new Informer(cluster, ConfigMap, {
      signal: stop.signal,
      clock: { now: () => 0, setTimer },
    }).stopped;
    expect(delays).toEqual(delays.toSorted((a, b) => a - b));
    expect(delays.at(-1)).toBeGreaterThan(6000);
  });
});
