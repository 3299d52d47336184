// Small programs, as a user of the packages would write them.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { V1Deployment } from "@kubernetes/client-node";
import { Deployment, Pod, Service } from "@slipway/client/kinds";
import { startControlPlane } from "@slipway/runtime";
import { afterAll, expect, test } from "vitest";
import { backends } from "./programs/backends.js";
import { install } from "./programs/install.js";
import { addPort } from "./programs/literals.js";
import { queuePods } from "./programs/queue-pods.js";
import { previewScale, withClientNode, withKubernetesTypes } from "./programs/scale.js";

const plane = await startControlPlane();
afterAll(() => plane.stop());
const { cluster } = plane;

const labels = { app: "web" };
const containers = [{ name: "web", image: "nginx", resources: { requests: { cpu: "1.5" } } }];
for (const name of ["a", "b"]) {
  await cluster.apply(Pod, { metadata: { name, labels }, spec: { containers } });
}

test("they compile strictly, and what is marked as wrong does not", () => {
  const tsc = join(import.meta.dirname, "../../node_modules/.bin/tsc");
  const project = join(import.meta.dirname, "programs");
  const { status, stdout } = spawnSync(tsc, ["-p", project], { encoding: "utf8" });
  expect([status, stdout]).toEqual([0, ""]);
});

test("a Service is queued once for its Pods, and one with no selector never", async () => {
  const ports = [{ port: 80 }];
  await cluster.apply(Service, { metadata: { name: "web" }, spec: { ports, selector: labels } });
  await cluster.apply(Service, { metadata: { name: "manual" }, spec: { ports } });
  expect(await backends(cluster)).toEqual(["web: a,b"]);
});

test("a graph is applied in order, and a refusal blocks what follows it", async () => {
  expect(await install(cluster, { app: ["base"], base: [] })).toBe("applied base,app");
  expect(await install(cluster, { app: ["No!"], "No!": [] })).toBe("failed No!, blocked app");
});

test("Pods are booked one after the other", async () => {
  expect(await queuePods(cluster, 2)).toEqual(["a gets 1500m at 0", "b gets 1500m at 60"]);
});

test("objects of each client are merged", async () => {
  const template = { metadata: { labels }, spec: { containers } };
  const spec = { replicas: 2, selector: { matchLabels: labels }, template };
  const web = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec };
  await cluster.apply(Deployment, web);
  expect(await previewScale(cluster)).toBe("2 replicas");
  expect(await previewScale(cluster, 3)).toBe("conflict at .spec.replicas");
  expect(withClientNode(Object.assign(new V1Deployment(), web))).toEqual([5, ".spec.replicas"]);
  expect(withKubernetesTypes(web)).toEqual([undefined, "scaler", ".spec.selector"]);
});

test("smd-merge gives JSON for literals", () => {
  expect(addPort().spec.ports.map(({ port }) => port)).toEqual([80, 81, 82]);
});
