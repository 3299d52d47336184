// The example operator as two replicas over HTTP, with leader election.
// On the embedded control plane by default. With SLIPWAY_TEST_KUBECONFIG, on that cluster, which
// must run the Deployment controller and be able to call webhooks on this machine's loopback.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createConnection, createServer } from "node:net";
import { conditionOf, connect } from "@slipway/client";
import { ConfigMap, Deployment, Lease, Namespace, Secret, Service } from "@slipway/client/kinds";
import { manifestsFor, start } from "@slipway/controller";
import { startControlPlane } from "@slipway/runtime";
import { load } from "js-yaml";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { WebApp, webApps } from "../../examples/controller/operator.ts";

const real = process.env.SLIPWAY_TEST_KUBECONFIG;
const namespace = "shop";
const patience = { timeout: 60_000, interval: 20 };
const eventually = (read) => expect.poll(read, patience);

const records = new Map();
const operator = webApps({
  set: async (host, target) => void records.set(host, target),
  delete: async (host) => void records.delete(host),
});

let plane;
let admin;
let account;
const replicas = [];
const problems = [];

/** Stands in for the Service: each connection goes to the next replica. */
const balancer = createServer((socket) => {
  replicas.push(replicas.shift());
  const backend = createConnection(replicas[0].port, "127.0.0.1");
  socket.pipe(backend).pipe(socket);
  socket.on("error", () => backend.destroy());
  backend.on("error", () => socket.destroy());
});

function connectTo(namespace, user?) {
  const config = load(real ? readFileSync(real, "utf8") : plane.kubeconfig);
  config.contexts[0].context.namespace = namespace;
  config.users[0].user.as = user;
  return connect({ kubeconfig: JSON.stringify(config) });
}

async function startReplica(identity) {
  const stopping = new AbortController();
  const running = start([operator], {
    cluster: account,
    signal: stopping.signal,
    leaderElection: { identity },
    webhooks: { port: 0 },
    log: (entry) => /forbidden/i.test(entry.msg) && problems.push(entry.msg),
  });
  const { webhooks: port } = await running.listening;
  const stop = () => {
    stopping.abort();
    return running.stopped;
  };
  replicas.push({ identity, port, running, stop });
}

beforeAll(async () => {
  plane = real ? undefined : await startControlPlane();
  admin = await connectTo(namespace);
  account = await connectTo("ops", "system:serviceaccount:ops:webapps");

  await once(balancer.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(balancer.address() as AddressInfo).port}`;
  const { resources } = await admin.discover();
  for (const name of ["ops", namespace]) await admin.apply(Namespace, { metadata: { name } });
  for (const object of manifestsFor([operator], {
    name: "webapps",
    namespace: "ops",
    webhooks: { url },
  })) {
    await admin.apply(
      resources.find(({ kind }) => kind === object.kind),
      object,
    );
  }
  await vi.waitFor(() => account.list(WebApp), patience);
  await Promise.all(["one", "two"].map(startReplica));
  // The API server takes a moment to trust the new certificate.
  await vi.waitFor(
    () => admin.create(WebApp.versions.v1alpha1, app("probe"), { dryRun: true }),
    patience,
  );
});

afterAll(async () => {
  await Promise.all(replicas.map(({ stop }) => stop()));
  balancer.close();
  await plane?.stop();
  expect(problems).toEqual([]);
});

const app = (name, spec = {}) => ({
  metadata: { name },
  spec: { image: "shop:1.0", config: name, ...spec },
});
const configure = (name, data) => admin.apply(ConfigMap, { metadata: { name }, data });
const edit = (name, spec) => admin.patch(WebApp, name, { type: "merge", body: { spec } });
const reason = async (name) => conditionOf(await admin.get(WebApp, name), "Ready")?.reason;
const deployment = async (name) => (await admin.get(Deployment, name))?.spec;

test("an app waits for its ConfigMap, gets its children, and follows changes to both", async () => {
  await admin.create(WebApp, app("web"));
  await eventually(() => reason("web")).toBe("NoConfig");
  await configure("web", { COLOUR: "red" });
  await eventually(() => reason("web")).toBe("Rolling");
  expect((await admin.get(Service, "web")).spec.selector).toEqual({ "example.com/webapp": "web" });
  expect(records.get("web.shop.example.com")).toBe("web.shop.svc");

  const { data } = await admin.get(Secret, "web");
  const { annotations } = (await deployment("web")).template.metadata;
  await configure("web", { COLOUR: "blue" });
  await eventually(async () => (await deployment("web")).template.metadata.annotations).not.toEqual(
    annotations,
  );
  expect((await admin.get(Secret, "web")).data).toEqual(data);

  // No Pod runs on either cluster, so only an app with no replicas can be ready.
  await edit("web", { replicas: 0 });
  await eventually(async () => (await deployment("web")).replicas).toBe(0);
  if (!real) {
    const status = { observedGeneration: (await admin.get(Deployment, "web")).metadata.generation };
    await admin.patch(
      Deployment,
      "web",
      { type: "merge", body: { status } },
      { subresource: "status" },
    );
  }
  await eventually(() => reason("web")).toBe("Available");
});

test("a child that is deleted comes back, and a deleted app takes its children and DNS record along", async () => {
  await configure("blog", {});
  await admin.create(WebApp, app("blog"));
  await eventually(() => reason("blog")).toBe("Rolling");
  await admin.delete(Service, "blog");
  await eventually(() => admin.get(Service, "blog")).toBeDefined();

  const { uid } = (await admin.get(WebApp, "blog")).metadata;
  const children = () =>
    Promise.all([Deployment, Service, Secret].map((kind) => admin.get(kind, "blog")));
  for (const { metadata } of await children())
    expect(metadata.ownerReferences).toMatchObject([{ uid }]);
  await admin.delete(WebApp, "blog");
  await eventually(() => admin.get(WebApp, "blog")).toBeUndefined();
  expect(records.has("blog.shop.example.com")).toBe(false);
  // A real garbage collector takes most of a minute to learn of a new CRD.
  if (!real) await eventually(children).toEqual([undefined, undefined, undefined]);
});

test("the API server refuses what the schema and the rules forbid", async () => {
  await expect(admin.create(WebApp, app("bad", { replicas: -1 }))).rejects.toThrow("spec.replicas");
  await expect(admin.create(WebApp, { metadata: { name: "bad" } })).rejects.toThrow(
    "spec: Required",
  );
  await admin.create(WebApp, app("fixed", { host: "a.example.com" }));
  await expect(edit("fixed", { host: "b.example.com" })).rejects.toThrow("cannot be changed");
});

test("the webhooks default, validate and convert", async () => {
  const Old = WebApp.versions.v1alpha1;
  await expect(admin.create(WebApp, app("bad", { image: "shop" }))).rejects.toThrow(
    "spec.image: needs a tag",
  );
  await expect(admin.create(Old, app("bad", { image: "shop:latest" }))).rejects.toThrow(
    "needs a tag",
  );

  await configure("old", {});
  expect((await admin.apply(Old, app("old", { size: 3 }))).spec.host).toBe("old.shop.example.com");
  await eventually(async () => (await deployment("old"))?.replicas).toBe(3);
  await eventually(() => reason("old")).toBe("Rolling");
  await admin.apply(Old, app("old", { size: 2 }));
  expect((await admin.get(WebApp, "old")).spec).toMatchObject({ replicas: 2, port: 8080 });
  expect((await admin.get(Old, "old")).status.url).toBe("http://old.shop.example.com");
});

test("when the leader stops, the other replica takes over, and finds nothing to write", async () => {
  const holder = async () =>
    (await admin.get(Lease, { namespace: "ops", name: "webapps.example.com" })).spec.holderIdentity;
  const versions = async () => {
    const lists = await Promise.all(
      [WebApp, Service, Secret].map((kind) => admin.list(kind, { namespace })),
    );
    return lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.resourceVersion));
  };
  const first = await holder();
  const [leader] = replicas.splice(
    replicas.findIndex(({ identity }) => identity === first),
    1,
  );
  const [standby] = replicas;
  await leader.running.idle();
  const before = await versions();
  await leader.stop();
  await standby.running.ready;
  await standby.running.idle();
  expect([await holder(), await versions()]).toEqual([standby.identity, before]);

  await admin.create(WebApp, app("late"));
  await eventually(() => reason("late")).toBe("NoConfig");
});
