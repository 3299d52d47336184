// Housekeeping together with the workloads, the scheduler and the Nodes.
import {
  Deployment,
  Endpoints,
  Node,
  PersistentVolume,
  Pod,
  PodDisruptionBudget,
  Service,
  StatefulSet,
  StorageClass,
} from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { merge } from "./by-hand.ts";
import { startCluster } from "./support.ts";

const metadata = { name: "web" };
const labels = { app: "web" };
const selector = { matchLabels: labels };
const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "app" }] } };

async function startWithDeployment() {
  const plane = await startCluster();
  const { cluster } = plane;
  await cluster.create(Deployment, { metadata, spec: { replicas: 4, selector, template } });
  await cluster.create(Service, { metadata, spec: { selector: labels, ports: [{ port: 80 }] } });
  async function servingNodes() {
    await plane.settled();
    const { subsets } = await cluster.get(Endpoints, "web");
    return subsets[0].addresses.map(({ nodeName }) => nodeName).sort();
  }
  expect(await servingNodes()).toEqual(["node-1", "node-1", "node-2", "node-2"]);
  return { ...plane, servingNodes };
}

test("a cordoned Node is drained one Pod at a time, within the budget", async () => {
  const { cluster, http, settled, servingNodes, errors } = await startWithDeployment();
  await cluster.create(PodDisruptionBudget, { metadata, spec: { selector, maxUnavailable: 1 } });
  await cluster.patch(Node, "node-1", merge({ spec: { unschedulable: true } }));
  const { items } = await cluster.list(Pod, { fieldSelector: "spec.nodeName=node-1" });
  for (const { name } of items.map((pod) => pod.metadata)) {
    await settled();
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    const path = `/api/v1/namespaces/default/pods/${name}/eviction`;
    expect((await http.send("POST", path, eviction)).code).toBe(201);
  }
  expect(await servingNodes()).toEqual(Array(4).fill("node-2"));
  expect(errors).toEqual([]);
});

test("the Pods of a Node that is lost stop serving at once, and are replaced after five minutes", async () => {
  const { cluster, advance, servingNodes, errors } = await startWithDeployment();
  const status = { conditions: [{ type: "Ready", status: "Unknown" }] };
  await cluster.patch(Node, "node-1", merge({ status }), { subresource: "status" });
  await advance(299_000, 299_000);
  expect(await servingNodes()).toEqual(["node-2", "node-2"]);
  await advance(1000);
  expect(await servingNodes()).toEqual(Array(4).fill("node-2"));
  expect(errors).toEqual([]);
});

test.for(["Immediate", "WaitForFirstConsumer"])(
  "a StatefulSet with claims comes up under a default class that binds %s",
  async (volumeBindingMode) => {
    const { cluster, settled, errors } = await startCluster();
    const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
    await cluster.create(StorageClass, {
      metadata: { name: "standard", annotations },
      provisioner: "example.com/disks",
      volumeBindingMode,
    });
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claim }];
    const spec = { replicas: 2, selector, template, volumeClaimTemplates };
    await cluster.create(StatefulSet, { metadata, spec });
    await settled();
    expect((await cluster.get(StatefulSet, "web")).status.readyReplicas).toBe(2);
    expect((await cluster.list(PersistentVolume)).items).toHaveLength(2);
    expect(errors).toEqual([]);
  },
);
