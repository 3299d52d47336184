import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { ConfigMap, Secret, ValidatingWebhookConfiguration } from "@slipway/client/kinds";
import { admission, controller, defineKind, FinalError, manifestsFor } from "@slipway/controller";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { tempFolder } from "../support/cli.ts";
import { eventually, freePort, setUp } from "./support.ts";

const DAY_MS = 86_400_000;

/** Installs the webhooks of a kind and of ConfigMaps, for a controller on loopback. */
async function installed({ host = "127.0.0.1" } = {}) {
  const world = await setUp();
  const { namespace, group, cluster } = world;
  const Gadget = defineKind({
    group,
    version: "v2",
    kind: "Gadget",
    spec: z.object({ box: z.object({ width: z.int() }), tag: z.string().optional() }),
    status: z.object({ note: z.string() }),
    versions: {
      v1: {
        spec: z.object({ width: z.int() }),
        up({ spec, metadata }) {
          if (spec.width === 13) throw new Error("unlucky");
          return {
            spec: { box: spec, tag: metadata.annotations?.tag },
            annotations: { tag: undefined },
          };
        },
        down: ({ spec }) => ({ spec: spec.box, annotations: { tag: spec.tag } }),
      },
    },
    default({ spec }) {
      spec.tag ??= `w${spec.box.width}`;
    },
    validate: ({ spec }) =>
      spec.box.width > 9 ? { field: "spec.box.width", message: "too wide" } : [],
  });
  const policy = admission(ConfigMap, {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    objectSelector: { matchLabels: { guarded: "yes" } },
    operations: ["CREATE", "DELETE"],
    default({ metadata }, { user }) {
      metadata.labels["example.com/by"] = user.username;
    },
    validate({ data }, { operation, warn }) {
      if (operation === "DELETE") throw new FinalError("it is guarded");
      if (!data) warn("it is empty");
    },
  });
  const controllers = [controller(Gadget, { reconcile() {} }), policy];
  const port = await freePort();
  const webhooks = { url: `https://${host}:${port}/hooks/` };
  await world.install(manifestsFor(controllers, { name: namespace, namespace, webhooks }));
  const name = `gadgets.${group}-webhooks`;
  const configuration = () => cluster.get(ValidatingWebhookConfiguration, name);
  const bundle = async () => atob((await configuration()).webhooks[0].clientConfig.caBundle ?? "");
  const as = await world.connectAs(namespace);
  await eventually(() => as.list(Gadget)).toBeDefined();
  const serve = async (options = {}) => {
    const run = world.launch(controllers, { as, ...options });
    return { ...run, port: (await run.running.listening).webhooks };
  };
  return { ...world, Gadget, name, port, serve, configuration, bundle };
}

async function post(port, ca, path, body, options = {}) {
  const sent = request({
    host: "127.0.0.1",
    port,
    path,
    ca,
    method: "POST",
    agent: false,
    ...options,
  });
  const [response] = await once(
    sent.end(typeof body === "string" ? body : JSON.stringify(body)),
    "response",
  );
  const { serialNumber } = response.socket.getPeerX509Certificate();
  return { code: response.statusCode, serialNumber, body: JSON.parse(await text(response)) };
}

test("replicas that start together agree on one certificate, and a restart writes nothing", async () => {
  const { serve, bundle, port } = await installed();
  const replicas = await Promise.all([serve(), serve({ webhooks: { port: 0 } })]);
  expect(replicas[0].port).toBe(port);
  const ca = await bundle();
  const replies = await Promise.all(replicas.map((it) => post(it.port, ca, "/", "")));
  expect(replies[0].serialNumber).toBe(replies[1].serialNumber);
  expect(replicas.flatMap(({ logs }) => logs.filter(({ level }) => level === "error"))).toEqual([]);

  await Promise.all(replicas.map(({ stop }) => stop()));
  expect((await serve()).spy.writes()).toEqual([]);
});

test("a certificate is renewed in time, and one from a renewed authority suits the old bundle", async () => {
  const { serve, bundle } = await installed({ host: "localhost" });
  const clock = new ManualClock(Date.now());
  const { port } = await serve({ clock, webhooks: { host: "127.0.0.1" } });
  const ca = await bundle();
  const serial = async (trusted) =>
    (await post(port, trusted, "/", "", { servername: "localhost" })).serialNumber;
  const first = await serial(ca);
  clock.advance(250 * DAY_MS);
  await eventually(() => serial(ca)).not.toBe(first);
  expect(await bundle()).toBe(ca);

  const second = await serial(ca);
  clock.advance(2500 * DAY_MS);
  await eventually(bundle).not.toBe(ca);
  expect(await serial(ca)).not.toBe(second);
  expect(await serial(await bundle())).toBe(await serial(ca));
});

test("a bundle that is wiped and a Secret that is deleted come back", async () => {
  const { serve, bundle, configuration, cluster, name } = await installed();
  const { port } = await serve();
  const ca = await bundle();
  const patch = {
    type: "json",
    body: [{ op: "remove", path: "/webhooks/0/clientConfig/caBundle" }],
  };
  await cluster.patch(ValidatingWebhookConfiguration, (await configuration()).metadata.name, patch);
  await eventually(bundle).toBe(ca);
  await cluster.delete(Secret, name);
  await eventually(bundle).not.toBe(ca);
  expect((await post(port, await bundle(), "/", "")).code).toBe(404);
});

test("a Secret in a newer format is left alone", async () => {
  const { serve, cluster, name } = await installed();
  const annotations = { "slipway.dev/certificates-format": "2" };
  await cluster.create(Secret, { metadata: { name, annotations } });
  const { logs, spy, port } = await serve();
  expect(logs[0].msg).toContain("made by a newer release");
  expect([spy.writes(), port]).toEqual([[], undefined]);
});

test("a given certificate is served and nothing is stored; one that is unusable ends the run", async () => {
  const { serve, bundle, cluster, name } = await installed({ host: "[::1]" });
  await (await serve({ webhooks: { host: "127.0.0.1" } })).stop();
  const { data } = await cluster.get(Secret, name);
  const [cert, key] = [atob(data["tls.crt"]), atob(data["tls.key"])];
  expect(new X509Certificate(cert).checkIP("::1")).toBe("::1");
  for (const certificate of [{ cert, key }, tempFolder({ "tls.crt": cert, "tls.key": key })]) {
    const { port, spy } = await serve({ webhooks: { port: 0, host: "127.0.0.1", certificate } });
    const anyName = { checkServerIdentity() {} };
    expect((await post(port, await bundle(), "/", "", anyName)).code).toBe(404);
    expect(spy.calls.filter(({ kind }) => kind !== "Gadget")).toEqual([]);
  }
  await expect(serve({ webhooks: { certificate: { cert, key: "x" } } })).rejects.toThrow(
    "cannot be used",
  );
});

test("reviews are answered, and what is not a review is refused", async () => {
  const { serve, bundle, port, group } = await installed();
  await serve();
  const ca = await bundle();
  const ask = async (path, kind, request) =>
    (await post(port, ca, path, { apiVersion: "v1", kind, request: { uid: "u", ...request } })).body
      .response;
  const gadget = (version, rest) => ({
    apiVersion: `${group}/${version}`,
    kind: "Gadget",
    metadata: {},
    ...rest,
  });
  const admit = (method, rest, request = {}) =>
    ask(`/hooks/${method}/gadget.gadgets.${group}`, "AdmissionReview", {
      object: gadget("v2", rest),
      ...request,
    });
  const convert = (version, ...objects) =>
    ask(`/convert/gadgets.${group}`, "ConversionReview", {
      desiredAPIVersion: `${group}/${version}`,
      objects,
    });
  const wide = { spec: { box: { width: 10 } } };

  expect(JSON.parse(atob((await admit("default", wide)).patch))).toEqual([
    { op: "add", path: "/spec/tag", value: "w10" },
  ]);
  expect(await admit("default", { spec: {} })).toEqual({ uid: "u", allowed: true, warnings: [] });
  expect(await admit("validate", wide)).toMatchObject({
    allowed: false,
    status: { message: "spec.box.width: too wide" },
  });
  const leaving = { ...wide, metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } };
  expect((await admit("validate", leaving, { operation: "UPDATE", oldObject: wide })).allowed).toBe(
    true,
  );

  const current = gadget("v2", {
    spec: { box: { width: 2 }, tag: "t" },
    status: { note: "n", observedGeneration: 1 },
  });
  const [old, empty] = (await convert("v1", current, gadget("v2"))).convertedObjects;
  expect([old.spec, old.status, empty.spec]).toEqual([{ width: 2 }, current.status, undefined]);
  expect((await convert("v2", old)).convertedObjects).toEqual([
    { ...current, metadata: { annotations: {} } },
  ]);
  expect((await convert("v2", gadget("v1", { spec: { width: 13 } }))).result.message).toContain(
    "unlucky",
  );

  const path = `/validate/gadget.gadgets.${group}`;
  const huge = { headers: { "content-length": 8 * 2 ** 20 } };
  const bad = [["{"], ["null"], ['{"kind":"Other"}'], ["", { method: "GET" }], ["", huge]];
  const replies = await Promise.all(bad.map((args) => post(port, ca, path, ...args)));
  expect(replies.map(({ code }) => code)).toEqual([400, 400, 400, 405, 413]);
});

test("the API server calls the webhooks, for a built-in kind too", async () => {
  const { serve, cluster, Gadget, name } = await installed();
  await serve();
  onTestFinished(() => cluster.delete(ValidatingWebhookConfiguration, name));
  const warnings = [];
  const guarded = { metadata: { name: "a", labels: { guarded: "yes" } } };
  const create = (options) => cluster.create(ConfigMap, guarded, options);
  await eventually(async () => (await create({ dryRun: true })).metadata.labels).toMatchObject({
    "example.com/by": "admin",
  });
  await create({ onWarning: (warning) => warnings.push(warning) });
  expect(warnings).toEqual(["it is empty"]);
  await expect(cluster.delete(ConfigMap, "a")).rejects.toThrow("it is guarded");

  // Two managers in two versions make the server convert partial objects.
  const metadata = { name: "g" };
  await eventually(() =>
    cluster.apply(Gadget.versions.v1, { metadata, spec: { width: 2 } }),
  ).toBeDefined();
  await cluster.apply(
    Gadget,
    { metadata, spec: { tag: "mine" } },
    { fieldManager: "other", force: true },
  );
  await cluster.apply(Gadget.versions.v1, { metadata, spec: { width: 3 } });
  expect((await cluster.get(Gadget, "g")).spec).toEqual({ box: { width: 3 }, tag: "mine" });
  await expect(cluster.create(Gadget, { metadata: { name: "h" }, spec: {} })).rejects.toThrow(
    "spec.box: Required",
  );
});
