import { request } from "node:https";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { connect as connectTo } from "@slipway/client";
import { load } from "js-yaml";
import { onTestFinished } from "vitest";
import { openEmbedded } from "../../dist/control-plane/embedded.js";
import { sharedPool } from "../../dist/control-plane/shared-pool.js";
import { startServer } from "../../dist/server/server.js";
import { tempFolder } from "./cli.ts";

/** An embedded control plane with a server, in this process, for the current test. */
export async function startPlane(options = {}, serverOptions = {}) {
  const embedded = await openEmbedded({ pool: sharedPool(), ...options });
  const server = await startServer({ engine: embedded.engine, ...serverOptions });
  onTestFinished(async () => {
    await server.close();
    await embedded.close();
  });
  const kubeconfigFile = join(tempFolder({ kubeconfig: server.kubeconfig }), "kubeconfig");
  return { ...embedded, server, kubeconfigFile, http: httpClient(server.kubeconfig) };
}

/** The `Cluster` that a kubeconfig file names, for the current test. */
export async function connect(file, options) {
  const cluster = await connectTo({ kubeconfig: file, ...options });
  onTestFinished(() => cluster.close());
  return cluster;
}

/** Plain HTTP to the server of a kubeconfig's text, with no retries. */
export function httpClient(kubeconfig) {
  const { clusters, users } = load(kubeconfig);
  const { server, "certificate-authority-data": authority } = clusters[0].cluster;
  const ca = Buffer.from(authority, "base64");

  /** Starts a request and leaves it open. */
  function begin(method, path, { type = "application/json", headers } = {}) {
    const authorization = `Bearer ${users[0].user.token}`;
    const all = { authorization, "content-type": type, ...headers };
    return request(server + path, { method, ca, headers: all });
  }

  function open(method, path, body, options) {
    const isRaw = body === undefined || typeof body === "string" || Buffer.isBuffer(body);
    const payload = isRaw ? body : JSON.stringify(body);
    return new Promise((resolve, reject) => {
      const started = begin(method, path, options).on("response", resolve).on("error", reject);
      if (payload !== undefined) started.setHeader("content-length", Buffer.byteLength(payload));
      started.end(payload);
    });
  }

  async function send(method, path, body, options) {
    const response = await open(method, path, body, options);
    const reply = await text(response);
    const isJson = response.headers["content-type"] === "application/json";
    const { statusCode: code, headers } = response;
    return { code, headers, body: isJson ? JSON.parse(reply) : reply };
  }

  /** `next()` gives the next event, or undefined once the watch has ended. */
  async function watch(path, options) {
    const input = await open("GET", path, undefined, options);
    const lines = createInterface({ input })
      .on("error", () => {})
      [Symbol.asyncIterator]();
    const next = async () => {
      const { value } = await lines.next();
      return value && JSON.parse(value);
    };
    return { next, close: () => input.destroy() };
  }

  return { begin, open, send, watch };
}

export function configMap(name, data, metadata = {}) {
  const head = { apiVersion: "v1", kind: "ConfigMap" };
  return { ...head, metadata: { name, namespace: "default", ...metadata }, ...(data && { data }) };
}

export const WIDGETS = {
  group: "example.com",
  version: "v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
};

export const WIDGET_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
        },
      },
    ],
  },
};
