import { ConfigMap, Eviction, Pod, TokenRequest } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { hurriedClock, kubeconfig, open, refusal, startServer } from "./support.ts";

const A = { metadata: { name: "a" } };
const inTurn =
  (...replies) =>
  () =>
    replies.shift();
const redirect = (code, location) => ({ code, headers: { location } });

async function behind(answer, options) {
  const { cluster, requests } = await startServer(answer);
  const clock = hurriedClock();
  return { requests, clock, cluster: await open(kubeconfig(cluster), { clock, ...options }) };
}

test("thousands of warnings are all heard", async () => {
  const texts = Array.from({ length: 3000 }, (_, index) => `field ${index} is unknown`);
  const heard = [];
  const headers = { warning: texts.map((text) => `299 - "${text}"`) };
  const { cluster } = await behind(() => ({ headers }), { onWarning: (text) => heard.push(text) });
  await cluster.create(ConfigMap, A);
  expect(heard).toEqual(texts);
});

test.each([307, 308])("a %i is followed with the same method, body and token", async (code) => {
  const other = await startServer();
  const { cluster, requests } = await behind(
    inTurn(redirect(code, "/near"), redirect(code, `${other.cluster.server}/far?x=1`)),
  );
  await cluster.create(ConfigMap, A);
  const { method, body } = requests[0];
  const same = { method, body, headers: { authorization: "Bearer t" } };
  expect([requests[1], ...other.requests]).toMatchObject([
    { ...same, url: "/near" },
    { ...same, url: "/far?x=1" },
  ]);
});

test("a redirect takes no token to another host", async () => {
  const other = await startServer();
  const { cluster } = await behind(inTurn(redirect(302, `https://localhost:${other.port}/`)));
  await cluster.list(ConfigMap);
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test.each([
  ["would turn a write into a read", redirect(302, "/x"), 1],
  ["leaves TLS", redirect(307, "http://127.0.0.1:1/"), 1],
  ["never ends", redirect(307, "/x"), 11],
])("a redirect that %s is a failure", async (_, reply, count) => {
  const { cluster, requests } = await behind(() => reply);
  await expect(cluster.create(ConfigMap, A)).rejects.toThrow(`answered ${reply.code}`);
  expect(requests).toHaveLength(count);
});

test.each([
  [500, "0"],
  [500, "1"],
  [507, "30"],
  [429, new Date(0).toUTCString()],
])("a %i with Retry-After: %s is tried again", async (code, after) => {
  const { cluster, requests } = await behind(inTurn({ code, headers: { "retry-after": after } }));
  await cluster.list(ConfigMap);
  expect(requests).toHaveLength(2);
});

test("with no signal, a lasting 502 is told at once and given up within ten seconds", async () => {
  const heard = [];
  const { cluster, clock } = await behind(() => ({ code: 502 }), {
    onRetry: (why) => heard.push([clock.now(), why]),
  });
  await expect(cluster.list(ConfigMap)).rejects.toThrow("502");
  expect(heard[0]).toEqual([0, expect.stringContaining("502")]);
  expect(clock.now()).toBeLessThanOrEqual(10_000);
});

test("with no signal, Retry-After is obeyed ten times", async () => {
  const { cluster, clock } = await behind(() => ({ code: 429, headers: { "retry-after": "7" } }));
  await expect(cluster.list(ConfigMap)).rejects.toMatchObject({ code: "TooManyRequests" });
  expect(clock.now()).toBe(70_000);
});

test("what beforeAttempt or onRetry throws ends the call", async () => {
  const { cluster, requests } = await behind(() => ({ code: 503 }));
  const refuse = () => {
    if (requests.length > 0) throw "enough";
  };
  await expect(cluster.list(ConfigMap, { beforeAttempt: refuse })).rejects.toBe("enough");
  await expect(cluster.list(ConfigMap, { onRetry: refuse })).rejects.toBe("enough");
  expect(requests).toHaveLength(2);
});

test("a 404 that names no object means that it is absent, if its kind is served", async () => {
  const served = { body: { resources: [{ name: "configmaps" }] } };
  const { cluster } = await behind(({ url }) => (url === "/api/v1" ? served : { code: 404 }));
  expect(await cluster.get(ConfigMap, "a")).toBeUndefined();
  await expect(cluster.get(Pod, "a")).rejects.toMatchObject({ code: "NotFound" });
  const worded = await behind(() => refusal(404, "NotFound", 'pods "a" not found'));
  expect(await worded.cluster.get(Pod, "a")).toBeUndefined();
});

test("logs, evictions and tokens go to their parent's path", async () => {
  const causes = [{ reason: "DisruptionBudget" }];
  const budget = refusal(429, "TooManyRequests", "Cannot evict", { details: { causes } });
  const { cluster, requests } = await behind(inTurn({ body: "boom\n" }, budget));
  const options = { container: "c", previous: true, tailLines: 0, limitBytes: 9 };
  expect(await cluster.logs({ namespace: "n", name: "a" }, options)).toBe("boom\n");
  await expect(cluster.create(Eviction, A)).rejects.toThrow("Cannot evict");
  await cluster.create(TokenRequest, { ...A, spec: { audiences: [] } });
  expect(requests.map(({ url }) => url.replace(/\?fieldManager.*/, ""))).toEqual([
    "/api/v1/namespaces/n/pods/a/log?container=c&previous=true&tailLines=0&limitBytes=9",
    "/api/v1/namespaces/default/pods/a/eviction",
    "/api/v1/namespaces/default/serviceaccounts/a/token",
  ]);
  expect(JSON.parse(requests[1].body)).toEqual({ ...A, apiVersion: "policy/v1", kind: "Eviction" });
});

test("an abort ends a call that waits for a connection, and close() ends all", async () => {
  const { cluster, requests } = await behind(() => "stall");
  const calls = Promise.allSettled(Array.from({ length: 20 }, () => cluster.list(ConfigMap)));
  const stop = new AbortController();
  const queued = cluster.list(ConfigMap, { signal: stop.signal });
  await expect.poll(() => requests.length, { timeout: 60_000 }).toBe(16);
  stop.abort("late");
  await expect(queued).rejects.toBe("late");
  cluster.close();
  const messages = (await calls).map(({ reason }) => reason.message);
  expect(messages).toEqual(Array(20).fill("The connection was closed."));
});
