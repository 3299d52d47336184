import {
  Event,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
} from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { bestFit } from "../../dist/controllers/shared/volumes.js";
import { merge, podNamed } from "./by-hand.ts";
import { startCluster } from "./support.ts";

const RWO = ["ReadWriteOnce"];
const DEFAULT = { "storageclass.kubernetes.io/is-default-class": "true" };
const CLASSLESS = { storageClassName: "" };
const asking = (storage) => ({ resources: { requests: { storage } } });
const claim = (name, spec) => ({
  metadata: { name },
  spec: { accessModes: RWO, ...asking("2Gi"), ...spec },
});
const volume = (name, storage, spec, metadata) => ({
  metadata: { name, ...metadata },
  spec: { accessModes: RWO, capacity: { storage }, nfs: { server: "nfs", path: "/" }, ...spec },
});

test.for([
  ["the smallest that is large enough", {}, "2Gi"],
  ["a larger one", asking("2049Mi"), "5Gi"],
  ["none", asking("1Ti"), undefined],
  ["by access mode", { accessModes: ["ReadWriteMany"] }, "shared"],
  ["by class", { storageClassName: "fast" }, "fast"],
  ["by volume mode", { volumeMode: "Block" }, "block"],
  ["by selector", { selector: { matchLabels: { size: "5Gi" } } }, "5Gi"],
])("a claim takes %s", ([, spec, expected]) => {
  const free = [
    volume("leaving", "2Gi", {}, { deletionTimestamp: "now" }),
    volume("shared", "3Gi", { accessModes: [...RWO, "ReadWriteMany"] }),
    volume("fast", "2Gi", { storageClassName: "fast" }),
    volume("block", "2Gi", { volumeMode: "Block" }),
    ...["5Gi", "1Gi", "2Gi"].map((size) => volume(size, size, {}, { labels: { size } })),
  ];
  expect(bestFit(claim("c", spec), free)?.metadata.name).toBe(expected);
});

async function start() {
  const plane = await startCluster({ nodes: 0 });
  const { cluster, settled } = plane;
  async function read(kind, name) {
    await settled();
    return cluster.get(kind, name);
  }
  async function phases(kind) {
    await settled();
    const { items } = await cluster.list(kind);
    expect(plane.errors).toEqual([]);
    return items.map(({ status }) => status.phase);
  }
  const reasons = async () => (await cluster.list(Event)).items.map(({ reason }) => reason);
  return { ...plane, read, phases, reasons };
}

test("a claim without a class gets a volume, which grows and goes with it", async () => {
  const { cluster, read, phases } = await start();
  const { metadata } = await cluster.create(PersistentVolumeClaim, claim("data"));
  expect(await read(PersistentVolumeClaim, "data")).toMatchObject({
    spec: { storageClassName: "slipway", volumeName: `pvc-${metadata.uid}` },
    status: { phase: "Bound", accessModes: RWO, capacity: { storage: "2Gi" } },
  });
  expect(await phases(PersistentVolume)).toEqual(["Bound"]);
  await cluster.patch(PersistentVolumeClaim, "data", merge({ spec: asking("3Gi") }));
  expect((await read(PersistentVolumeClaim, "data")).status.capacity).toEqual({ storage: "3Gi" });
  await cluster.delete(PersistentVolumeClaim, "data");
  expect(await phases(PersistentVolume)).toEqual([]);
});

test("the user's default class wins, and may wait for the first consumer", async () => {
  const { cluster, read, phases, reasons } = await start();
  await cluster.create(Node, { metadata: { name: "x" } });
  await cluster.create(StorageClass, {
    metadata: { name: "standard", annotations: DEFAULT },
    provisioner: "example.com/disks",
    reclaimPolicy: "Retain",
    volumeBindingMode: "WaitForFirstConsumer",
  });
  await cluster.create(PersistentVolumeClaim, claim("data"));
  expect(await phases(PersistentVolumeClaim)).toEqual(["Pending"]);
  expect(await reasons()).toContain("WaitForFirstConsumer");
  const annotations = { "volume.kubernetes.io/selected-node": "x" };
  await cluster.patch(PersistentVolumeClaim, "data", merge({ metadata: { annotations } }));
  expect(await read(PersistentVolumeClaim, "data")).toMatchObject({
    spec: { storageClassName: "standard" },
    status: { phase: "Bound" },
  });
  await cluster.delete(PersistentVolumeClaim, "data");
  expect(await phases(PersistentVolume)).toEqual(["Released"]);
});

test("another class is left to its provisioner, and a claim may be older than the default", async () => {
  const { cluster, phases, reasons } = await start();
  await cluster.delete(StorageClass, "slipway");
  await cluster.create(PersistentVolumeClaim, claim("a"));
  await cluster.create(PersistentVolumeClaim, claim("b", { storageClassName: "own" }));
  await cluster.create(PersistentVolumeClaim, claim("c", { storageClassName: "missing" }));
  await cluster.create(StorageClass, { metadata: { name: "own" }, provisioner: "example.com/x" });
  expect(await phases(PersistentVolumeClaim)).toEqual(["Pending", "Pending", "Pending"]);
  expect(await reasons()).toEqual(
    expect.arrayContaining(["FailedBinding", "ExternalProvisioning", "ProvisioningFailed"]),
  );
  await cluster.patch(StorageClass, "own", merge({ metadata: { annotations: DEFAULT } }));
  expect(await phases(PersistentVolumeClaim)).toEqual(["Bound", "Bound", "Pending"]);
});

test("claims that race for fewer volumes each get their own, or none", async () => {
  const { cluster, phases } = await start();
  await Promise.all([
    ...[..."abcdef"].map((name) => cluster.create(PersistentVolumeClaim, claim(name, CLASSLESS))),
    ...[..."wxyz"].map((name) => cluster.create(PersistentVolume, volume(name, "2Gi"))),
  ]);
  expect(await phases(PersistentVolume)).toEqual(Array(4).fill("Bound"));
  const { items } = await cluster.list(PersistentVolumeClaim);
  const bound = items.filter(({ status }) => status.phase === "Bound");
  expect(bound.map(({ spec }) => spec.volumeName).sort()).toEqual([..."wxyz"]);
});

test("either side may name the other beforehand", async () => {
  const { cluster, phases, reasons } = await start();
  const claimRef = { namespace: "default", name: "reserved" };
  await cluster.create(PersistentVolume, volume("x", "9Gi", { claimRef }));
  await cluster.create(PersistentVolume, volume("y", "1Gi"));
  const naming = (name, volumeName, storage) =>
    cluster.create(
      PersistentVolumeClaim,
      claim(name, { ...CLASSLESS, volumeName, ...asking(storage) }),
    );
  await naming("intruder", "x", "1Gi");
  await naming("large", "y", "2Gi");
  expect(await phases(PersistentVolume)).toEqual(["Available", "Available"]);
  expect(await reasons()).toEqual(expect.arrayContaining(["FailedBinding", "VolumeMismatch"]));
  await cluster.create(PersistentVolumeClaim, claim("reserved"));
  await naming("small", "y", "1Gi");
  expect(await phases(PersistentVolumeClaim)).toEqual(["Pending", "Pending", "Bound", "Bound"]);
  expect(await phases(PersistentVolume)).toEqual(["Bound", "Bound"]);
});

test.for([
  ["Retain", "Released"],
  ["Recycle", "Available"],
  ["Delete", "Failed"],
])("a hand-made volume under %s becomes %s", async ([persistentVolumeReclaimPolicy, phase]) => {
  const { cluster, phases } = await start();
  await cluster.create(PersistentVolume, volume("x", "2Gi", { persistentVolumeReclaimPolicy }));
  await cluster.create(PersistentVolumeClaim, claim("data", CLASSLESS));
  expect(await phases(PersistentVolume)).toEqual(["Bound"]);
  await cluster.delete(PersistentVolumeClaim, "data");
  expect(await phases(PersistentVolume)).toEqual([phase]);
});

test("a bound volume outlasts its deletion, and if forced leaves its claim Lost", async () => {
  const { cluster, read, phases } = await start();
  await cluster.create(PersistentVolumeClaim, claim("data"));
  const { volumeName } = (await read(PersistentVolumeClaim, "data")).spec;
  await cluster.delete(PersistentVolume, volumeName);
  expect(await phases(PersistentVolume)).toEqual(["Bound"]);
  await cluster.patch(PersistentVolume, volumeName, merge({ metadata: { finalizers: null } }));
  expect(await phases(PersistentVolumeClaim)).toEqual(["Lost"]);
});

test("a Pod holds the claims that it uses, and its ephemeral ones go with it", async () => {
  const { cluster, phases } = await start();
  await cluster.create(Node, { metadata: { name: "x" } });
  await cluster.create(PersistentVolumeClaim, claim("data"));
  const volumes = [
    { name: "data", persistentVolumeClaim: { claimName: "data" } },
    { name: "scratch", ephemeral: { volumeClaimTemplate: { spec: claim().spec } } },
  ];
  await cluster.create(Pod, podNamed("a", { nodeName: "x", volumes }));
  expect(await phases(PersistentVolumeClaim)).toEqual(["Bound", "Bound"]);
  await cluster.delete(PersistentVolumeClaim, "data");
  await cluster.delete(PersistentVolumeClaim, "a-scratch");
  expect(await phases(PersistentVolumeClaim)).toEqual(["Bound", "Bound"]);
  await cluster.delete(Pod, "a", { gracePeriodSeconds: 0 });
  expect(await phases(PersistentVolumeClaim)).toEqual([]);
  expect(await phases(PersistentVolume)).toEqual([]);
});
