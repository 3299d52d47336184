// Starts the launchers as controller-runtime's envtest does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { request } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createCertificate, createClientCertificate } from "../../dist/server/certificate.js";
import { eventually, slipway, tempFolder } from "../support/cli.ts";

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function writeLaunchers(env = {}) {
  const XDG_CACHE_HOME = join(tempFolder(), "ann's $HOME cache");
  return (await slipway(["envtest"], { env: { XDG_CACHE_HOME, ...env } })).stdout.trimEnd();
}

/** `exited` gives `{ code, stdout, stderr }`, and so does `stop`. */
export function launch(file, args, env = {}) {
  const child = spawn(file, args, { env });
  const ends = [once(child, "close"), text(child.stdout), text(child.stderr)];
  const exited = Promise.all(ends).then(([[code], stdout, stderr]) => ({ code, stdout, stderr }));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop("SIGKILL"));
  return { exited, stop };
}

async function untilHealthy({ exited }, check) {
  const failed = exited.then(({ stderr }) => Promise.reject(new Error(stderr)));
  await Promise.race([eventually(check), failed]);
}

export async function startEtcd(assets, data = tempFolder()) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const running = launch(join(assets, "etcd"), [
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    "--listen-peer-urls=http://localhost:0",
    `--data-dir=${data}`,
  ]);
  await untilHealthy(running, () => once(get(`${url}/health`, { agent: false }), "response"));
  return { ...running, url, data };
}

/** With envtest's own flags, which `flags` adds to or replaces. */
export async function startApiServer(assets, etcd, flags = {}, env = {}) {
  const [serving, clients, accounts] = ["serving", "clients", "accounts"].map((name) =>
    createCertificate(Date.now(), name),
  );
  const folder = tempFolder({
    "apiserver.crt": serving.cert,
    "apiserver.key": serving.key,
    "clients.crt": clients.cert,
    "accounts.key": accounts.key,
  });
  const port = await freePort();
  const all = {
    "allow-privileged": "true",
    "authorization-mode": "RBAC",
    "bind-address": "127.0.0.1",
    "cert-dir": folder,
    "client-ca-file": join(folder, "clients.crt"),
    "disable-admission-plugins": "ServiceAccount",
    "etcd-servers": etcd.url,
    "secure-port": port,
    "service-account-issuer": `https://127.0.0.1:${port}/`,
    "service-account-signing-key-file": join(folder, "accounts.key"),
    "service-cluster-ip-range": "10.0.0.0/24",
    ...flags,
  };
  const args = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const running = launch(join(assets, "kube-apiserver"), args, env);

  const clientWith = (credentials) => async (method, path, body) => {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { "content-type": type, ...credentials.headers };
    const options = { host: "127.0.0.1", port, method, path, ca: serving.cert, agent: false };
    const sent = request({ ...options, ...credentials, headers }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    const reply = await text(response);
    return { code: response.statusCode, body: reply.startsWith("{") ? JSON.parse(reply) : reply };
  };
  const as = (user, ...groups) =>
    clientWith(createClientCertificate(clients, user, groups, Date.now()));
  const bearing = (token) => clientWith({ headers: { authorization: `Bearer ${token}` } });
  await untilHealthy(running, () => clientWith({})("GET", "/healthz"));
  const admin = as("admin", "system:masters");
  return { ...running, admin, as, bearing, clientWith, serving, accounts };
}

export async function startEnvtest(flags, env) {
  const assets = await writeLaunchers();
  return startApiServer(assets, await startEtcd(assets), flags, env);
}
