import { once } from "node:events";
import { connect } from "node:net";
import { ConfigMap } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { configMap, startPlane } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const MAX_BODY = 3 * 1024 * 1024;

/** Sends part of a body. Resolves to the reply's code, if there ever is one. */
function stall(http, bytes) {
  const request = http.begin("POST", PATH, { headers: { "content-length": bytes + 1 } });
  const written = new Promise((resolve) => request.write(" ".repeat(bytes), resolve));
  const code = new Promise((resolve) => request.on("response", (it) => resolve(it.statusCode)));
  request.on("error", () => {});
  return { request, written, code };
}

test("stalled uploads that fill the server's memory give way to other writes", async () => {
  const { http } = await startPlane();
  const uploads = [];
  for (let n = 0; n < 44; n++) {
    uploads.push(stall(http, MAX_BODY - 1));
    await uploads.at(-1).written;
  }
  // Which of them the server heard from last depends on the sockets' buffers.
  expect(await Promise.race(uploads.map(({ code }) => code))).toBe(429);
  const large = configMap("a", { k: "x" });
  const body = JSON.stringify(large).padEnd(MAX_BODY);
  expect((await http.send("POST", PATH, body)).code).toBe(201);
  for (const { request } of uploads) request.destroy();
});

test("stalled uploads that fill the server's requests give way to others", async () => {
  const { http, server } = await startPlane({}, { maxRequests: 3 });
  const uploads = [];
  for (let n = 1; n <= 3; n++) {
    uploads.push(stall(http, 1));
    await eventually(() => expect(server.inFlight.requests).toBe(n));
  }
  expect((await http.send("POST", PATH, configMap("a"))).code).toBe(201);
  expect(await uploads[0].code).toBe(429);
  for (const { request } of uploads) request.destroy();
});

test("the timeout ends a handshake, an upload and a list that stall", async () => {
  const { http, server, cluster } = await startPlane({}, { timeoutMs: 1500 });
  for (let n = 0; n < 24; n++)
    await cluster.create(ConfigMap, configMap(`c${n}`, { k: "x".repeat(1_000_000) }));

  const silent = connect(Number(new URL(server.url).port), "127.0.0.1").resume();
  const closed = once(silent, "close");
  const upload = stall(http, 1);
  const list = await http.open("GET", PATH);
  list.on("error", () => {});
  expect(await upload.code).toBe(408);
  await closed;
  await eventually(() => expect(server.inFlight.requests).toBe(0));
  await new Promise((resolve) => list.resume().on("close", resolve));
  expect(list.complete).toBe(false);
});
