import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect } from "@slipway/client";
import { onTestFinished, vi } from "vitest";

export const pem = (name) => readFileSync(join(import.meta.dirname, "fixtures", name), "utf8");
export const base64 = (content) => Buffer.from(content).toString("base64");
export const SERVER_TLS = {
  cert: pem("server.crt") + pem("intermediate.crt"),
  key: pem("server.key"),
};
export const EMPTY_LIST = { metadata: {}, items: [] };

export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-client-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

export function setEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Listens on loopback for the current test, and gives the port. */
export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** Records each request. `answer` gives `{ code, headers, body }`, `"stall"`, or nothing for an empty list. */
export async function startServer(answer = () => undefined) {
  const requests = [];
  const tls = { ...SERVER_TLS, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, async (request, response) => {
    const { method, url, headers, socket } = request;
    const user = socket.getPeerCertificate().subject?.CN;
    const seen = { method, url, headers, user, body: await text(request) };
    requests.push(seen);
    const reply = answer(seen) ?? {};
    if (reply === "stall") return;
    const { code = 200, body = EMPTY_LIST } = reply;
    response
      .writeHead(code, reply.headers)
      .end(typeof body === "string" ? body : JSON.stringify(body));
  });
  const port = await listen(server);
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    "certificate-authority-data": base64(pem("root.crt")),
  };
  return { port, cluster, requests };
}

export function kubeconfig(cluster, user = { token: "t" }) {
  return JSON.stringify({
    "current-context": "test",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  });
}

/** Connects for the current test. */
export async function open(config, options) {
  const cluster = await connect({ kubeconfig: config, ...options });
  onTestFinished(() => cluster.close());
  return cluster;
}

export function refusal(code, reason, message, more = {}) {
  return { code, body: { kind: "Status", status: "Failure", code, reason, message, ...more } };
}

/** A clock on which each wait passes at once. */
export function hurriedClock() {
  let now = 0;
  return {
    now: () => now,
    setTimer(delayMs, callback) {
      now += delayMs;
      setImmediate(callback);
      return () => {};
    },
  };
}
