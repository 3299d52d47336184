import { conditionOf, nameOf } from "@slipway/client";
import { ConfigMap, CustomResourceDefinition, Namespace } from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { configMap, startPlane, WIDGET_CRD, WIDGETS } from "../support/plane.ts";

const write = { fieldManager: "test" };
const HOLD = { finalizers: ["example.com/hold"] };
const RELEASE = { type: "merge", body: { metadata: { finalizers: null } } };

function ownedBy(...owners) {
  const ownerReferences = owners.map(({ apiVersion, kind, metadata: { name, uid } }) => {
    return { apiVersion, kind, name, uid, blockOwnerDeletion: true };
  });
  return { ownerReferences };
}

async function setUp() {
  const { cluster, backlog } = await startPlane();
  return {
    cluster,
    create: (name, metadata) => cluster.create(ConfigMap, configMap(name, null, metadata), write),
    get: (object) => cluster.get(ConfigMap, nameOf(object)),
    remove: (object, propagation) => cluster.delete(ConfigMap, nameOf(object), { propagation }),
    release: (object) => cluster.patch(ConfigMap, nameOf(object), RELEASE, write),
    async remaining() {
      await eventually(() => expect(backlog()).toBe(0));
      return (await cluster.list(ConfigMap)).items.map(({ metadata }) => metadata.name);
    },
  };
}

describe("garbage collection", () => {
  test("background deletion cascades, and spares what has another owner", async () => {
    const { create, get, remove, remaining } = await setUp();
    const [owner, other] = [await create("owner"), await create("other")];
    await create("grandchild", ownedBy(await create("child", ownedBy(owner))));
    const shared = await create("shared", ownedBy(owner, other));
    await remove(owner);
    await eventually(async () => expect(await remaining()).toEqual(["other", "shared"]));
    expect((await get(shared)).metadata).toMatchObject(ownedBy(other));
  });

  test("foreground deletion keeps the owner until its blocking dependents are gone", async () => {
    const { create, get, remove, release, remaining } = await setUp();
    const owner = await create("owner");
    const held = await create("held", {
      ...ownedBy(await create("child", ownedBy(owner))),
      ...HOLD,
    });
    await remove(owner, "Foreground");
    await eventually(async () =>
      expect((await get(held)).metadata.deletionTimestamp).toBeDefined(),
    );
    expect(await remaining()).toEqual(["child", "held", "owner"]);
    await release(held);
    await eventually(async () => expect(await remaining()).toEqual([]));
  });

  test("foreground deletion ends even when owners form a cycle", async () => {
    const { cluster, create, remove, remaining } = await setUp();
    const first = await create("first");
    const body = { metadata: ownedBy(await create("second", ownedBy(first))) };
    await cluster.patch(ConfigMap, nameOf(first), { type: "merge", body }, write);
    await remove(first, "Foreground");
    await eventually(async () => expect(await remaining()).toEqual([]));
  });

  test("orphaning keeps dependents and drops their reference", async () => {
    const { create, get, remove, remaining } = await setUp();
    const owner = await create("owner");
    const child = await create("child", ownedBy(owner));
    await remove(owner, "Orphan");
    await eventually(async () => expect(await remaining()).toEqual(["child"]));
    expect((await get(child)).metadata.ownerReferences).toBeUndefined();
  });

  test("an owner with another uid is gone, and one of an unknown kind is not", async () => {
    const { create, remaining } = await setUp();
    const owner = await create("owner");
    await create("stale", ownedBy({ ...owner, metadata: { name: "owner", uid: "earlier" } }));
    await create("unknown", ownedBy({ ...owner, apiVersion: "example.com/v1", kind: "Mystery" }));
    await eventually(async () => expect(await remaining()).toEqual(["owner", "unknown"]));
  });
});

test("a namespace empties itself, says what holds it, and then goes", async () => {
  const { cluster, create, release, remaining } = await setUp();
  const name = { namespace: "", name: "team" };
  await cluster.create(Namespace, { metadata: { name: "team" } }, write);
  await create("plain", { namespace: "team" });
  const held = await create("held", { namespace: "team", ...HOLD });
  const claims = {
    ...ConfigMap,
    kind: "PersistentVolumeClaim",
    plural: "persistentvolumeclaims",
  };
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await cluster.create(claims, { metadata: { name: "data", namespace: "team" }, spec }, write);

  await cluster.delete(Namespace, name);
  await eventually(async () => {
    const { message } = conditionOf(
      await cluster.get(Namespace, name),
      "NamespaceFinalizersRemaining",
    );
    expect(message).toMatch(/remaining: example.com\/hold in 1 resource instances$/);
  });
  expect(await remaining()).toEqual(["held"]);
  await release(held);
  await eventually(async () => expect(await cluster.get(Namespace, name)).toBeUndefined());
});

test("nothing created while its namespace is being deleted outlives the namespace", async () => {
  const { cluster, create, remaining } = await setUp();
  const name = { namespace: "", name: "team" };
  await cluster.create(Namespace, { metadata: { name: "team" } }, write);
  const burst = (prefix) =>
    Array.from({ length: 50 }, (_, n) => create(`${prefix}${n}`, { namespace: "team" }));
  await Promise.allSettled([...burst("a"), cluster.delete(Namespace, name), ...burst("b")]);
  await eventually(async () => expect(await cluster.get(Namespace, name)).toBeUndefined());
  expect(await remaining()).toEqual([]);
});

test("deleting a CRD deletes its objects and what they own", async () => {
  const { cluster, create, remaining } = await setUp();
  const widget = {
    apiVersion: "example.com/v1",
    kind: "Widget",
    metadata: { name: "a", namespace: "default" },
  };
  await cluster.create(CustomResourceDefinition, WIDGET_CRD, write);
  await create("owned", ownedBy(await eventually(() => cluster.create(WIDGETS, widget, write))));

  await cluster.delete(CustomResourceDefinition, nameOf(WIDGET_CRD));
  await eventually(() => expect(cluster.list(WIDGETS)).rejects.toMatchObject({ code: "NotFound" }));
  expect(await remaining()).toEqual([]);
  await cluster.create(CustomResourceDefinition, WIDGET_CRD, write);
  expect((await eventually(() => cluster.list(WIDGETS))).items).toEqual([]);
});
