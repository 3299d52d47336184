import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, createServer } from "node:net";
import { Namespace } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { proxyFromEnvironment } from "../dist/http/proxy.js";
import {
  base64,
  EMPTY_LIST,
  kubeconfig,
  listen,
  open,
  SERVER_TLS,
  setEnv,
  startServer,
} from "./support.ts";

/** Whatever is asked for, a tunnel leads to the test's own server. */
function tunnel(socket, port) {
  const upstream = connect(port, "127.0.0.1").on("error", () => socket.destroy());
  socket
    .on("close", () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
}

async function startProxy(scheme, port, status = "200 OK") {
  const asked = [];
  const web = scheme === "https" ? https.createServer(SERVER_TLS) : http.createServer();
  web.on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]].filter(Boolean).join(" "));
    socket.write(`HTTP/1.1 ${status}\r\n\r\n`);
    tunnel(socket, port);
  });
  web.on("request", ({ url }, response) => {
    asked.push(url);
    response.end(JSON.stringify(EMPTY_LIST));
  });
  const socks = createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, "data");
    asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    tunnel(socket, port);
  });
  return { asked, address: `127.0.0.1:${await listen(scheme === "socks5" ? socks : web)}` };
}

test.each(["http", "https", "socks5"])(
  "a %s proxy-url carries calls on one connection",
  async (scheme) => {
    const { cluster, port, requests } = await startServer();
    const { asked, address } = await startProxy(scheme, port);
    const proxied = { server: "https://api.cluster.test", "proxy-url": `${scheme}://${address}` };
    const client = await open(kubeconfig({ ...cluster, ...proxied }));
    await client.list(Namespace);
    await client.list(Namespace);
    expect([asked, requests.length]).toEqual([["api.cluster.test:443"], 2]);
  },
);

test("HTTPS_PROXY is used with its login, and the certificate must be the server's", async () => {
  const { cluster, port } = await startServer();
  const { asked, address } = await startProxy("http", port);
  setEnv({ HTTPS_PROXY: `ann:p%40ss@${address}`, NO_PROXY: "", no_proxy: "" });
  const list = async (server) => (await open(kubeconfig({ ...cluster, server }))).list(Namespace);
  await list("https://api.cluster.test:6443");
  expect(asked).toEqual([`api.cluster.test:6443 Basic ${base64("ann:p@ss")}`]);
  await expect(list("https://other.test")).rejects.toThrow("does not match");
  await list(cluster.server);
  expect(asked).toHaveLength(2);
});

test("behind a proxy, an address is checked against the certificate too", async () => {
  const { cluster, port } = await startServer();
  const { address } = await startProxy("http", port);
  const proxied = (server) => kubeconfig({ ...cluster, server, "proxy-url": `http://${address}` });
  await (await open(proxied("https://127.0.0.1:1"))).list(Namespace);
  const other = await open(proxied("https://127.0.0.2:1"));
  await expect(other.list(Namespace)).rejects.toThrow("does not match");
});

test("a plain server is asked for by its whole URL", async () => {
  const { asked, address } = await startProxy("http");
  const config = kubeconfig({
    server: "http://api.cluster.test:8001",
    "proxy-url": `http://${address}`,
  });
  await (await open(config)).list(Namespace);
  expect(asked).toEqual(["http://api.cluster.test:8001/api/v1/namespaces?limit=500"]);
});

test("a proxy's refusal is not taken for the server's, and hides its password", async () => {
  const { cluster, port } = await startServer();
  const { address } = await startProxy("http", port, "404 Not Found");
  const client = await open(kubeconfig({ ...cluster, "proxy-url": `http://u:hunter2@${address}` }));
  await expect(client.get(Namespace, "a")).rejects.toMatchObject({
    code: "UNREACHABLE",
    message: `Cannot reach ${cluster.server}: the proxy answered 404 Not Found`,
  });
});

test("an abort ends a call whose proxy never answers", async () => {
  const stop = new AbortController();
  const port = await listen(createServer(() => stop.abort("late")));
  const config = kubeconfig({
    server: "https://api.cluster.test",
    "proxy-url": `http://127.0.0.1:${port}`,
  });
  await expect((await open(config)).list(Namespace, { signal: stop.signal })).rejects.toBe("late");
});

// The choice alone is tested, since going direct would mean dialling these addresses.
test.each([
  ["*", "api.example.com", true],
  ["a.test, EXAMPLE.com", "api.example.com", true],
  ["example.com", "example.com", true],
  ["example.com", "badexample.com", false],
  [".example.com", "example.com", false],
  ["*.example.com", "api.example.com", true],
  ["example.com:443", "example.com", true],
  ["example.com:443", "example.com:6443", false],
  ["10.96.0.0/12", "10.100.0.1", true],
  ["10.96.0.0/12", "10.112.0.1", false],
  ["10.96.0.0/99", "10.96.0.0", false],
  ["10.0.0.1:6443", "10.0.0.1:6443", true],
  ["0.1", "10.0.0.1", false],
  ["fd00::/8", "[fd00::1]", true],
  ["fd00:0::1", "[fd00::1]", true],
  ["[fd00::1]:6443", "[fd00::1]:6443", true],
  [",", "example.com", false],
  ["", "localhost", true],
])("with NO_PROXY=%s, whether %s is reached directly is %s", (exceptions, host, isDirect) => {
  setEnv({ HTTPS_PROXY: "", https_proxy: "127.0.0.1:1", NO_PROXY: exceptions, no_proxy: "" });
  expect(proxyFromEnvironment(new URL(`https://${host}`)) === undefined).toBe(isDirect);
});
