import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { ApiError, conditionOf, connect } from "@slipway/client";
import { CustomResourceDefinition, Namespace } from "@slipway/client/kinds";
import { defineKind, start } from "@slipway/controller";
import { startControlPlane } from "@slipway/runtime";
import { load } from "js-yaml";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";

const realKubeconfig = process.env.SLIPWAY_TEST_KUBECONFIG;

const WRITES = ["create", "replace", "apply", "patch", "delete"];

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 10 });

export function refusal(code, reason, details?) {
  return new ApiError({ code, reason, message: `refused with ${code}`, details });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A promise with its `resolve`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

/**
 * A client that records its calls. `intercept(call, send)` may answer in the cluster's place, and
 * `hold()` keeps back watch events until the function that it returns is called.
 */
export function spyOn(cluster, namespace) {
  const spy = { calls: [], intercept: (_call, send) => send(), held: new Map() };
  const inNamespace = (name) => (typeof name === "string" ? { namespace, name } : name);
  const withNamespace = (kind, object) =>
    kind.namespaced ? { ...object, metadata: { namespace, ...object.metadata } } : object;
  const client = { namespace, openApi: (...args) => cluster.openApi(...args) };
  for (const verb of ["get", "list", ...WRITES]) {
    client[verb] = async (kind, first, ...rest) => {
      const target = first?.metadata ? withNamespace(kind, first) : inNamespace(first);
      const { subresource } = rest.at(-1) ?? {};
      const name = target?.metadata?.name ?? target?.name;
      const call = { verb, kind: kind.kind, name, subresource };
      spy.calls.push(call);
      return spy.intercept(call, () => cluster[verb](kind, target, ...rest));
    };
  }
  client.watch = async function* (kind, options) {
    const call = { verb: "watch", kind: kind.kind };
    spy.calls.push(call);
    for await (const event of await spy.intercept(call, () => cluster.watch(kind, options))) {
      await spy.held.get(kind.kind);
      yield event;
    }
  };
  return Object.assign(spy, {
    client,
    /** Such as `apply ConfigMap a`, or `replace Widget a status`. */
    writes: () =>
      spy.calls
        .filter(({ verb }) => WRITES.includes(verb))
        .map((call) => Object.values(call).join(" ").trim()),
    hold(kind) {
      const { opened, open } = gate();
      spy.held.set(kind.kind, opened);
      onTestFinished(open);
      return open;
    },
  });
}

/** A namespace and an API group for one test: on an embedded control plane, or on the real one. */
export async function setUp() {
  const plane = realKubeconfig ? undefined : await startControlPlane();
  const kubeconfig = realKubeconfig ?? plane.kubeconfig;
  const connection = await connect({ kubeconfig });
  onTestFinished(async () => {
    connection.close();
    await plane?.stop();
  });
  const namespace = `test-${randomBytes(4).toString("hex")}`;
  await connection.create(Namespace, { metadata: { name: namespace } });
  const cluster = spyOn(connection, namespace).client;
  const group = `${namespace}.example.com`;

  async function install(objects) {
    const { resources } = await connection.discover();
    for (const object of objects) {
      const kind = resources.find((it) => it.kind === object.kind);
      await connection.apply(kind, object);
      if (object.kind !== "CustomResourceDefinition") continue;
      const crd = () => connection.get(CustomResourceDefinition, object.metadata.name);
      await eventually(async () => conditionOf(await crd(), "Established")?.status).toBe("True");
    }
  }

  async function define(options = {}) {
    const kind = defineKind({
      group,
      version: "v1",
      kind: "Widget",
      spec: z.object({ size: z.int().default(1), parts: z.array(z.string()).default([]) }),
      status: z.object({ size: z.int(), note: z.string().optional() }),
      ...options,
    });
    await install([kind.crd]);
    return kind;
  }

  /** Starts a run that stops with the test. */
  function launch(controllers, { intercept, as = connection, ...options } = {}) {
    const spy = spyOn(as, namespace);
    if (intercept) spy.intercept = intercept;
    const stopping = new AbortController();
    const logs = [];
    const running = start(controllers, {
      cluster: spy.client,
      signal: stopping.signal,
      cache: { namespaces: [namespace] },
      log: (entry) => logs.push(entry),
      ...options,
    });
    const stop = () => {
      stopping.abort();
      return running.stopped;
    };
    onTestFinished(() => stop().catch(() => {}));
    return { running, spy, logs, stop };
  }

  /** The connection of a generated account. */
  function connectAs(account) {
    const config = load(realKubeconfig ? readFileSync(realKubeconfig, "utf8") : plane.kubeconfig);
    config.users[0].user.as = `system:serviceaccount:${namespace}:${account}`;
    return connect({ kubeconfig: JSON.stringify(config) });
  }

  const edit = (kind, name, body) => cluster.patch(kind, name, { type: "merge", body });
  const names = async (kind) => {
    const { items } = await cluster.list(kind, { namespace });
    return items.map(({ metadata }) => metadata.name).filter((it) => it !== "kube-root-ca.crt");
  };
  return {
    cluster,
    connection,
    connectAs,
    namespace,
    group,
    install,
    define,
    launch,
    edit,
    names,
  };
}
