import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { delimiter, join } from "node:path";
import { Namespace } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { createCertificate } from "../../dist/server/certificate.js";
import { slipway, tempFolder } from "../support/cli.ts";
import { writeKubeconfig } from "../support/faulty-proxy.ts";
import { connect, startPlane } from "../support/plane.ts";

const base64 = (text) => Buffer.from(text).toString("base64");

/** A server that records who asks, and refuses the tokens in `revoked`. */
async function startWitness(clientAuthority) {
  const { cert, key } = createCertificate(Date.now());
  const witness = { seen: [], revoked: new Set() };
  const tls = { cert, key, ca: clientAuthority, requestCert: Boolean(clientAuthority) };
  const server = createServer(tls, ({ headers, socket }, response) => {
    witness.seen.push(clientAuthority ? socket.authorized : headers.authorization);
    witness.headers = headers;
    response.writeHead(witness.revoked.has(headers.authorization) ? 401 : 200);
    response.end('{"metadata":{},"items":[]}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `https://127.0.0.1:${server.address().port}`;
  return Object.assign(witness, {
    cluster: { server: url, "certificate-authority-data": base64(cert) },
  });
}

const PLUGIN = `
  const fs = require("node:fs");
  fs.appendFileSync(process.env.LOG, process.env.KUBERNETES_EXEC_INFO + "\\n");
  const runs = fs.readFileSync(process.env.LOG, "utf8").trim().split("\\n").length;
  const expirationTimestamp = new Date(runs * 60_000).toISOString();
  console.log(JSON.stringify({ status: { token: "t" + runs, expirationTimestamp } }));
`;

test("a plugin runs once for many requests, and again on expiry or refusal", async () => {
  const witness = await startWitness();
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
  const cluster = await connect(writeKubeconfig(witness.cluster, { exec }), { clock });
  await Promise.all([cluster.list(Namespace), cluster.list(Namespace)]);
  clock.advance(60_000);
  await cluster.list(Namespace);
  witness.revoked.add("Bearer t2");
  await cluster.list(Namespace);

  expect(witness.seen).toEqual(["t1", "t1", "t2", "t2", "t3"].map((token) => `Bearer ${token}`));
  const info = JSON.parse(readFileSync(log, "utf8").split("\n")[0]);
  expect(info).toMatchObject({ apiVersion: exec.apiVersion, spec: { cluster: witness.cluster } });
});

test.each([
  [
    { command: "no-such-plugin", installHint: "Get it from your cloud." },
    /not installed. Get it from/,
  ],
  [{ command: process.execPath, args: ["-e", "process.exit(3)"] }, /exited with 3/],
  [{ command: process.execPath, args: ["-p", "'hunter2'"] }, /printed no ExecCredential[^2]*$/],
])("a plugin that fails is explained", async (exec, message) => {
  const cluster = await connect(writeKubeconfig((await startWitness()).cluster, { exec }));
  await expect(cluster.list(Namespace)).rejects.toThrow(message);
});

test("a token file is relative to its kubeconfig, and is read again when it rotates", async () => {
  const witness = await startWitness();
  const folder = tempFolder({ token: "first\n" });
  const cluster = await connect(
    writeKubeconfig(witness.cluster, { tokenFile: "token", as: "dev" }, folder),
  );
  await cluster.list(Namespace);
  witness.revoked.add("Bearer first");
  writeFileSync(join(folder, "token"), "second");
  await cluster.list(Namespace);
  expect(witness.seen.at(-1)).toBe("Bearer second");
  expect(witness.headers["impersonate-user"]).toBe("dev");
});

test("a client certificate is presented", async () => {
  const { cert, key } = createCertificate(Date.now());
  const witness = await startWitness(cert);
  const user = { "client-certificate": "user.crt", "client-key-data": base64(key) };
  const cluster = await connect(
    writeKubeconfig(witness.cluster, user, tempFolder({ "user.crt": cert })),
  );
  await cluster.list(Namespace);
  expect(witness.seen).toEqual([true]);
});

test("a server that the kubeconfig's authority did not sign gets no token", async () => {
  const witness = await startWitness();
  const stranger = { ...(await startWitness()).cluster, server: witness.cluster.server };
  const cluster = await connect(writeKubeconfig(stranger, { token: "t" }));
  await expect(cluster.list(Namespace)).rejects.toMatchObject({ code: "UNREACHABLE" });
  expect(witness.seen).toEqual([]);
});

test("--context merges the KUBECONFIG list, which is ignored without it", async () => {
  const { kubeconfigFile } = await startPlane();
  const first =
    "contexts: [{name: mine, context: {cluster: slipway, user: slipway, namespace: team}}]";
  const folder = tempFolder({ first, last: "clusters: [{name: slipway, cluster: {server: ''}}]" });
  const files = [
    join(folder, "first"),
    join(folder, "absent"),
    kubeconfigFile,
    join(folder, "last"),
  ];
  const env = { KUBECONFIG: files.join(delimiter) };

  const chosen = await slipway(["get", "pods", "--context", "mine"], { env });
  expect(chosen).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/context mine.*found in team/s),
  });
  expect((await slipway(["get", "pods"], { env })).stderr).toContain("embedded control plane");
  const unknown = await slipway(["get", "pods", "--context", "other"], { env });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("mine, slipway") });
  expect((await slipway(["get", "pods", "--context", "mine", "--state", "s"], { env })).code).toBe(
    2,
  );
});

test("a syntax error in a kubeconfig gives its line, and none of its text", async () => {
  const file = join(tempFolder({ config: "users:\n- user:\n    token: hunter2: x" }), "config");
  await expect(connect(file)).rejects.toThrow(/config:3: [^2]*$/);
});

test("inside a Pod, the service account is used", async () => {
  const folder = tempFolder({ namespace: "ops\n", "ca.crt": "pem", token: "t" });
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "::1").stubEnv("KUBERNETES_SERVICE_PORT", "6443");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { server, namespace } = await connect(undefined, { serviceAccountFolder: folder });
  expect([server.host, namespace]).toEqual(["[::1]:6443", "ops"]);
});
