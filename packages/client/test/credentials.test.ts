import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Namespace } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { base64, kubeconfig, open, pem, startServer, tempFolder } from "./support.ts";

const tokensOf = (requests) => requests.map(({ headers }) => headers.authorization?.slice(7));
const printing = (output) => ({ command: process.execPath, args: ["-p", JSON.stringify(output)] });

/** A server that refuses the tokens and certificates in `revoked`. */
async function startStrictServer() {
  const revoked = new Set();
  const isRevoked = (request) => revoked.has(request.user ?? tokensOf([request])[0]);
  return { revoked, ...(await startServer((it) => (isRevoked(it) ? { code: 401 } : undefined))) };
}

const PLUGIN = `
  const fs = require("node:fs");
  fs.appendFileSync(process.env.LOG, process.env.KUBERNETES_EXEC_INFO + "\\n");
  const runs = fs.readFileSync(process.env.LOG, "utf8").trim().split("\\n").length;
  const expirationTimestamp = new Date(runs * 60_000).toISOString();
  console.log(JSON.stringify({ status: { token: "t" + runs, expirationTimestamp } }));
`;

test("a plugin runs once for many requests, and again on expiry or refusal", async () => {
  const server = await startStrictServer();
  const folder = tempFolder({ "plugin.cjs": PLUGIN });
  const log = join(folder, "log");
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: process.execPath,
    args: [join(folder, "plugin.cjs")],
    env: [{ name: "LOG", value: log }],
    provideClusterInfo: true,
  };
  const clock = new ManualClock(0);
  const cluster = await open(kubeconfig(server.cluster, { exec }), { clock });
  await Promise.all([cluster.list(Namespace), cluster.list(Namespace)]);
  clock.advance(60_000);
  await cluster.list(Namespace);
  server.revoked.add("t2");
  await cluster.list(Namespace);

  expect(tokensOf(server.requests)).toEqual(["t1", "t1", "t2", "t2", "t3"]);
  const info = JSON.parse(readFileSync(log, "utf8").split("\n")[0]);
  expect(info).toMatchObject({ apiVersion: exec.apiVersion, spec: { cluster: server.cluster } });
});

test("a plugin may print YAML, and a certificate", async () => {
  const server = await startServer();
  const [cert, key] = [pem("ann.crt"), pem("ann.key")].map((it) => JSON.stringify(it));
  const output = `kind: ExecCredential
status:
  token: from-yaml
  expirationTimestamp: 2999-01-01T00:00:00Z
  clientCertificateData: ${cert}
  clientKeyData: ${key}`;
  await (await open(kubeconfig(server.cluster, { exec: printing(output) }))).list(Namespace);
  expect([tokensOf(server.requests), server.requests[0].user]).toEqual([["from-yaml"], "ann"]);
});

test.each([
  [{ command: "no-such-plugin", installHint: "Get it here." }, /not installed. Get it here/],
  [{ command: process.execPath, args: ["-e", "process.exit(3)"] }, /exited with 3/],
  [printing("hunter2"), /printed no ExecCredential[^2]*$/],
  [printing("a: hunter2: b"), /printed no ExecCredential[^2]*$/],
])("a plugin that fails is explained (%#)", async (exec, message) => {
  const cluster = await open(kubeconfig((await startServer()).cluster, { exec }));
  await expect(cluster.list(Namespace)).rejects.toThrow(message);
});

test("a token file is relative to its kubeconfig, and is read again with time or on refusal", async () => {
  const server = await startStrictServer();
  const config = kubeconfig(server.cluster, { tokenFile: "token" });
  const folder = tempFolder({ config, token: "first\n" });
  const clock = new ManualClock(0);
  const cluster = await open(join(folder, "config"), { clock });
  await cluster.list(Namespace);
  for (const token of ["", "second"]) {
    writeFileSync(join(folder, "token"), token);
    clock.advance(1000);
    await cluster.list(Namespace);
  }
  writeFileSync(join(folder, "token"), "third");
  server.revoked.add("second");
  await cluster.list(Namespace);
  expect(tokensOf(server.requests)).toEqual(["first", "first", "second", "second", "third"]);
});

test("certificate files rotate, and the old pair serves until both are new", async () => {
  const server = await startStrictServer();
  const config = kubeconfig(server.cluster, { "client-certificate": "crt", "client-key": "key" });
  const folder = tempFolder({ config, crt: pem("ann.crt"), key: pem("ann.key") });
  const install = (user, part) => writeFileSync(join(folder, part), pem(`${user}.${part}`));
  const clock = new ManualClock(0);
  const cluster = await open(join(folder, "config"), { clock });
  await cluster.list(Namespace);
  for (const part of ["crt", "key"]) {
    install("bob", part);
    clock.advance(1000);
    await cluster.list(Namespace);
  }
  server.revoked.add("bob");
  for (const part of ["crt", "key"]) install("ann", part);
  await cluster.list(Namespace);
  expect(server.requests.map(({ user }) => user)).toEqual(["ann", "ann", "bob", "bob", "ann"]);
});

test.each(["root", "intermediate", "server"])(
  "the %s certificate may be the one trusted",
  async (name) => {
    const { cluster, requests } = await startServer();
    const trusting = { ...cluster, "certificate-authority-data": base64(pem(`${name}.crt`)) };
    await (await open(kubeconfig(trusting))).list(Namespace);
    expect(requests).toHaveLength(1);
  },
);

test.each([
  ["another authority", { "certificate-authority-data": base64(pem("stranger.crt")) }],
  ["another pinned certificate", { "certificate-authority-data": base64(pem("ann.crt")) }],
  ["no authority", { "certificate-authority-data": undefined }],
  ["another name", { "tls-server-name": "other.test" }],
  ["another address", { "tls-server-name": "10.0.0.2" }],
])("a server gets no token if the kubeconfig has %s", async (_, fields) => {
  const { cluster, requests } = await startServer();
  const client = await open(kubeconfig({ ...cluster, ...fields }));
  await expect(client.list(Namespace)).rejects.toMatchObject({ code: "UNREACHABLE" });
  expect(requests).toEqual([]);
});

test("impersonation comes from the kubeconfig, or in its place from the caller", async () => {
  const { cluster, requests } = await startServer();
  const config = kubeconfig(cluster, { as: "dev", "as-groups": ["a", "b"] });
  await (await open(config)).list(Namespace);
  const impersonate = { user: "zoë", uid: "7", extra: { "example.com/scope": ["view"] } };
  await (await open(config, { impersonate })).list(Namespace);
  const sent = requests.map(({ headers }) => {
    return Object.entries(headers).filter(([name]) => name.startsWith("impersonate"));
  });
  expect(sent.map(Object.fromEntries)).toEqual([
    { "impersonate-user": "dev", "impersonate-group": "a, b" },
    {
      "impersonate-user": Buffer.from("zoë").toString("latin1"),
      "impersonate-uid": "7",
      "impersonate-extra-example.com%2fscope": "view",
    },
  ]);
  await expect(open(config, { impersonate: { user: "" } })).rejects.toThrow("user is empty");
});
