// Pods that end as soon as they come. Unless something waits, their owner replaces them for ever.
import { DaemonSet, Node, Pod, ReplicaSet, StatefulSet } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { asking, startWithPods } from "./pods.ts";
import { LABELS, template } from "./workload-objects.ts";

const PINNED = { nodeName: "node-1" };
const TAINT = { key: "broken", effect: "NoExecute" };
const FLEETING = { tolerations: [{ ...TAINT, operator: "Exists", tolerationSeconds: 0 }] };

async function withWorkload(kind, podSpec, more) {
  const plane = await startWithPods({ nodes: 1 });
  const spec = { selector: { matchLabels: LABELS }, template: template("web", podSpec), ...more };
  await plane.after(plane.cluster.create(kind, { metadata: { name: "web" }, spec }));
  const uids = async () => (await plane.cluster.list(Pod)).items.map((it) => it.metadata.uid);
  return { ...plane, uids };
}

const taint = ({ editNode }) => editNode("node-1", { spec: { taints: [TAINT] } });
const deleteNode = ({ cluster, after }) => after(cluster.delete(Node, "node-1"));

test.for([
  [
    "a StatefulSet that does not fit its Node",
    StatefulSet,
    { ...PINNED, ...asking({ cpu: "99" }) },
  ],
  ["a ReplicaSet whose Node is deleted", ReplicaSet, PINNED, deleteNode],
  ["a StatefulSet whose Node is tainted", StatefulSet, PINNED, taint],
  ["a ReplicaSet that tolerates a taint for no time", ReplicaSet, FLEETING, taint],
  ["a DaemonSet that tolerates a taint for no time", DaemonSet, FLEETING, taint],
])("the cluster settles with %s, and tries again later", async ([, kind, podSpec, upset]) => {
  const plane = await withWorkload(kind, podSpec);
  await upset?.(plane);
  const waiting = await plane.uids();
  expect(waiting).toHaveLength(1);
  await plane.advance(40_000, Infinity);
  expect(await plane.uids()).not.toContain(waiting[0]);
});

test("a taint evicts at once all the Pods that were there before it", async () => {
  const plane = await withWorkload(ReplicaSet, {}, { replicas: 15 });
  await taint(plane);
  const { items } = await plane.cluster.list(Pod);
  expect(items.map(({ spec }) => spec.nodeName)).toEqual(Array(15).fill(undefined));
});
