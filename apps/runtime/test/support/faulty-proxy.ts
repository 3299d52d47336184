import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { join } from "node:path";
import { load } from "js-yaml";
import { onTestFinished } from "vitest";
import { createCertificate } from "../../dist/server/certificate.js";
import { tempFolder } from "./cli.ts";

/**
 * A loopback proxy in front of the server that a kubeconfig names, for the current test.
 * `decide({ method, url, headers, isWatch })` may answer with:
 * - nothing, to pass the request on;
 * - `"reset"`, to drop the connection before the server sees the request;
 * - `"lose-reply"`, to drop it after the server has answered;
 * - `"stall"`, to send the headers of a reply and then nothing;
 * - `{ code, headers, body }`, to answer in the server's place.
 */
export async function startFaultyProxy(kubeconfigFile, decide = () => undefined) {
  const { clusters, users } = load(readFileSync(kubeconfigFile, "utf8"));
  const [{ cluster: target }] = clusters;
  const [{ user }] = users;
  const server = new URL(target.server);
  const ca = target["certificate-authority"]
    ? readFileSync(target["certificate-authority"])
    : Buffer.from(target["certificate-authority-data"], "base64");
  const { cert, key } = createCertificate(Date.now());
  const requests = [];

  const proxy = createServer({ cert, key }, (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const seen = { method, url, headers, isWatch: /[?&]watch=true/.test(url) };
    requests.push(seen);
    const fault = decide(seen);
    if (fault === "reset") return incoming.socket.destroy();
    if (fault === "stall") return outgoing.writeHead(200).flushHeaders();
    if (typeof fault === "object") {
      const isRaw = typeof fault.body === "string" || Buffer.isBuffer(fault.body);
      const body = isRaw ? fault.body : JSON.stringify(fault.body ?? "");
      return outgoing.writeHead(fault.code, fault.headers).end(body);
    }
    const passed = { ...headers, host: server.host, authorization: `Bearer ${user.token}` };
    const options = { ca, method, path: url, headers: passed, agent: false };
    const upstream = request(server, options, (reply) => {
      if (fault === "lose-reply") return incoming.socket.destroy();
      const { connection, ...replyHeaders } = reply.headers;
      outgoing.writeHead(reply.statusCode, replyHeaders).flushHeaders();
      reply.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    proxy.closeAllConnections();
  });

  const cluster = {
    server: `https://127.0.0.1:${proxy.address().port}`,
    "certificate-authority-data": Buffer.from(cert).toString("base64"),
  };
  return { kubeconfigFile: writeKubeconfig(cluster, { token: "proxied" }), cluster, requests };
}

export function writeKubeconfig(cluster, user, folder = tempFolder()) {
  const config = {
    "current-context": "test",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  };
  writeFileSync(join(folder, "kubeconfig"), JSON.stringify(config));
  return join(folder, "kubeconfig");
}

/** A refusal in the API server's own format. */
export function refusal(code, reason, message, headers = {}) {
  return { code, headers, body: { kind: "Status", status: "Failure", code, reason, message } };
}
