// Both kinds of `Cluster` keep the same promises. SLIPWAY_TEST_KUBECONFIG adds a real one.
import { randomUUID } from "node:crypto";
import { scaleOf } from "@slipway/client";
import { Binding, ConfigMap, Deployment, Eviction, Namespace, Pod } from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { connect, startPlane } from "../support/plane.ts";

const real = process.env.SLIPWAY_TEST_KUBECONFIG;
const TARGETS = {
  embedded: async () => (await startPlane()).cluster,
  "over HTTP": async () => connect((await startPlane()).server.kubeconfig),
  ...(real && { real: () => connect(real) }),
};

const namesOf = ({ items }) => items.map(({ metadata }) => metadata.name);

describe.each(Object.entries(TARGETS))("%s", (target, open) => {
  async function inNamespace() {
    const cluster = await open();
    const { metadata } = await cluster.create(Namespace, { metadata: { generateName: "verbs-" } });
    return { cluster, namespace: metadata.name };
  }

  test("the type and the namespace are filled in", async () => {
    const cluster = await open();
    const name = randomUUID();
    const created = await cluster.create(ConfigMap, { metadata: { name } });
    const metadata = { namespace: "default", uid: expect.any(String) };
    expect(created).toMatchObject({ apiVersion: "v1", kind: "ConfigMap", metadata });
    await cluster.replace(ConfigMap, { ...created, data: { a: "1" } });
    await expect(cluster.replace(ConfigMap, created)).rejects.toMatchObject({ code: "Conflict" });
    await cluster.apply(ConfigMap, { metadata: { name }, data: { b: "2" } });
    await cluster.patch(ConfigMap, { name }, { type: "merge", body: { data: { c: "3" } } });
    expect((await cluster.get(ConfigMap, name)).data).toEqual({ a: "1", b: "2", c: "3" });
    await cluster.delete(ConfigMap, name);
    expect(await cluster.get(ConfigMap, { namespace: "default", name })).toBeUndefined();
  });

  test("an apply keeps the characters that YAML does not", async () => {
    const { cluster, namespace } = await inNamespace();
    const data = { text: "a\x7f \x85 b \u2028 \x9f\ufeff\uffff\u{1f6a2}" };
    const applied = await cluster.apply(ConfigMap, { metadata: { namespace, name: "a" }, data });
    expect(applied.data).toEqual(data);
  });

  test("pages, a watch from the start, and deleteCollection obey their selector", async () => {
    const { cluster, namespace } = await inNamespace();
    for (const name of ["a", "b", "c", "other"]) {
      const labels = { chosen: String(name !== "other") };
      await cluster.create(ConfigMap, { metadata: { namespace, name, labels } });
    }
    const chosen = { namespace, labelSelector: "chosen=true" };
    const pages = [];
    for await (const page of cluster.pages(ConfigMap, { ...chosen, limit: 2 })) pages.push(page);
    expect(pages.map(namesOf)).toEqual([["a", "b"], ["c"]]);

    const events = [];
    for await (const { type } of cluster.watch(ConfigMap, chosen)) {
      if (type !== "BOOKMARK") events.push(type);
      if (events.length === 3) await cluster.deleteCollection(ConfigMap, chosen);
      if (events.length === 6) break;
    }
    expect(events.join()).toBe("ADDED,ADDED,ADDED,DELETED,DELETED,DELETED");
    const everywhere = cluster.deleteCollection(ConfigMap, {
      namespace: "",
      labelSelector: "chosen",
    });
    await expect(everywhere).rejects.toThrow("a namespace is required");
    expect(namesOf(await cluster.list(ConfigMap, { namespace, labelSelector: "chosen" }))).toEqual([
      "other",
    ]);
  });

  test("scale and status are written apart", async () => {
    const { cluster, namespace } = await inNamespace();
    const metadata = { namespace, name: "web" };
    const labels = { app: "web" };
    const pod = { containers: [{ name: "web", image: "web" }] };
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    };
    await cluster.create(Deployment, { metadata, spec });
    await cluster.replace(scaleOf(Deployment), { metadata, spec: { replicas: 3 } });
    const scale = await cluster.get(scaleOf(Deployment), metadata);
    expect(scale).toMatchObject({ kind: "Scale", spec: { replicas: 3 } });
    const status = { collisionCount: 2 };
    const written = await cluster.apply(
      Deployment,
      { metadata, status },
      { subresource: "status" },
    );
    expect(written).toMatchObject({ spec: { replicas: 3 }, status });
    await expect(cluster.get(scaleOf(ConfigMap), metadata)).rejects.toMatchObject({
      code: "NotFound",
    });
  });

  test("a Pod is bound and evicted by a create on its subresource", async () => {
    const { cluster, namespace } = await inNamespace();
    const metadata = { namespace, name: "web" };
    await cluster.create(Pod, { metadata, spec: { containers: [{ name: "web", image: "web" }] } });
    const binding = { ...Binding, plural: "binding", parent: Pod };
    const bind = (name) => cluster.create(binding, { metadata, target: { name } });
    expect(await bind("n1")).toMatchObject({ kind: "Status", status: "Success" });
    await expect(bind("n2")).rejects.toMatchObject({ code: "Conflict" });
    await cluster.create(Eviction, { metadata });
    expect(await cluster.get(Pod, metadata)).toMatchObject({
      metadata: { deletionTimestamp: expect.any(String) },
      spec: { nodeName: "n1" },
    });
    await expect(cluster.get(Eviction, metadata)).rejects.toMatchObject({
      code: "MethodNotAllowed",
    });
  });

  // Without Nodes, `slipway serve` has no log subresource.
  test.skipIf(target === "over HTTP")("a Pod that never ran has an empty log", async () => {
    const { cluster, namespace } = await inNamespace();
    const metadata = { namespace, name: "web" };
    await expect(cluster.logs(metadata)).rejects.toMatchObject({ code: "NotFound" });
    await cluster.create(Pod, { metadata, spec: { containers: [{ name: "web", image: "web" }] } });
    expect(await cluster.logs(metadata)).toBe("");
  });
});
