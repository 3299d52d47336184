// The recipes of docs/testing-controllers.md. None polls, and none sleeps.
import { conditionOf } from "@slipway/client";
import { ConfigMap, Deployment, Pod, Secret, Service } from "@slipway/client/kinds";
import { startControlPlane } from "@slipway/runtime";
import { checkRecovery } from "@slipway/runtime/testing";
import { expect, test } from "vitest";
import { WebApp, webApps } from "./operator.ts";

const config = { metadata: { name: "web" }, data: { COLOUR: "red" } };
const app = { metadata: { name: "web" }, spec: { image: "shop:1.0", config: "web", replicas: 2 } };

/** The operator, with a DNS provider that keeps its records in a map. */
function operator(records = new Map()) {
  return webApps({
    set: async (host, target) => void records.set(host, target),
    delete: async (host) => void records.delete(host),
  });
}

function start(options = {}) {
  return startControlPlane({ nodes: 2, virtualTime: true, controllers: [operator()], ...options });
}

async function ready(plane) {
  return conditionOf(await plane.cluster.get(WebApp, "web"), "Ready");
}

test("an app waits for its ConfigMap, and then gets ready", async () => {
  await using plane = await start();
  await plane.cluster.apply(WebApp, app);
  await plane.settled();
  expect(await ready(plane)).toMatchObject({ status: "False", reason: "NoConfig" });

  await plane.cluster.apply(ConfigMap, config);
  await plane.settled();
  expect(await ready(plane)).toMatchObject({ status: "True" });
});

test("an image that cannot be pulled is never ready", async () => {
  await using plane = await start({ pods: () => "image-error" });
  await plane.cluster.apply(ConfigMap, config);
  await plane.cluster.apply(WebApp, app);
  await plane.advance("11m");
  const deployment = await plane.cluster.get(Deployment, "web");
  expect(conditionOf(deployment, "Progressing")?.reason).toBe("ProgressDeadlineExceeded");
  expect(await ready(plane)).toMatchObject({ status: "False" });
});

test("a conflict is tried again", async () => {
  await using plane = await start();
  plane.inject({ verb: "patch", resource: "deployments" }, { code: 409, times: 2 });
  await plane.cluster.apply(ConfigMap, config);
  await plane.cluster.apply(WebApp, app);
  await plane.advance("1s");
  expect(await ready(plane)).toMatchObject({ status: "True" });
});

test("a new setting replaces the Pods, and leaves the Secret alone", async () => {
  await using plane = await start();
  await plane.cluster.apply(ConfigMap, config);
  await plane.cluster.apply(WebApp, app);
  await plane.settled();

  plane.clearRequests();
  await plane.cluster.apply(ConfigMap, { ...config, data: { COLOUR: "blue" } });
  await plane.settled();
  const written = plane.requests.filter(({ verb }) => verb === "patch").map((it) => it.resource);
  expect(written).toContain("deployments");
  expect(written).not.toContain("secrets");
});

test("a deleted app takes its children and its DNS record along", async () => {
  const records = new Map();
  await using plane = await start({ controllers: [operator(records)] });
  await plane.cluster.apply(ConfigMap, config);
  await plane.cluster.apply(WebApp, app);
  await plane.settled();
  expect([...records]).toEqual([["web.default.example.com", "web.default.svc"]]);

  await plane.cluster.delete(WebApp, "web");
  await plane.settled();
  expect(records.size).toBe(0);
  for (const kind of [WebApp, Deployment, Service, Secret]) {
    expect(await plane.cluster.get(kind, "web")).toBeUndefined();
  }
  expect((await plane.cluster.list(Pod)).items).toEqual([]);
});

test("the webhooks default, validate and convert", async () => {
  await using plane = await start();
  const { cluster } = plane;
  const Old = WebApp.versions.v1alpha1;
  const spec = { image: "shop:latest", config: "web", size: 3 };
  await expect(cluster.create(Old, { ...app, spec })).rejects.toThrow("needs a tag");
  await cluster.create(Old, { ...app, spec: { ...spec, image: "shop:1.0" } });
  const stored = await cluster.get(WebApp, "web");
  expect(stored.spec).toMatchObject({ replicas: 3, host: "web.default.example.com" });
});

test("the operator recovers from a mishap at any write", { timeout: 120_000 }, async () => {
  const { runs } = await checkRecovery({
    nodes: 2,
    controllers: () => [operator()],
    async scenario(plane) {
      await plane.cluster.apply(ConfigMap, config);
      await plane.cluster.apply(WebApp, app);
      await plane.settled();
    },
  });
  expect(runs).toBeGreaterThan(15);
});
