// Plays the kubelets of N Nodes for kube-up, so that the real controllers and scheduler have Pods that move.
//   node tools/dist/fake-nodes/main.js N        with KUBECONFIG set
// It shares no code with the runtime's simulation, which is compared with it.
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../api/client.js";
import { type Course, courseOf, hasEnded, type Pod, statusOf } from "./pod-status.js";

/** Well within the 50 seconds after which the controllers take a Node for lost. */
const HEARTBEAT_MS = 20_000;
const RELIST_MS = 200;
const HOSTS_PER_SUBNET = 250;

const open = connect();
const nodes = Array.from({ length: Number(process.argv[2]) }, (_, index) => `node-${index + 1}`);
/** By the Pod's uid. */
const playedCourses = new Map<string, Course>();
let addressesGiven = 0;

function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

async function send(method: string, path: string, body?: object): Promise<unknown> {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const text = body ? JSON.stringify(body) : "";
  // Node frames the body of a DELETE only if it is told the length.
  const headers = { "content-type": type, "content-length": String(Buffer.byteLength(text)) };
  return json(await open({ method, path, headers, body: text }));
}

function register(name: string, index: number): Promise<unknown> {
  const room = { cpu: "32", memory: "128Gi", pods: "250" };
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
  };
  const addresses = [
    { type: "InternalIP", address: `192.0.2.${(index % HOSTS_PER_SUBNET) + 1}` },
    { type: "Hostname", address: name },
  ];
  const status = { capacity: room, allocatable: room, addresses };
  return send("POST", "/api/v1/nodes", { metadata: { name, labels }, status });
}

async function sendHeartbeats(): Promise<void> {
  const ready = { type: "Ready", status: "True", reason: "KubeletReady", lastHeartbeatTime: now() };
  const body = { status: { conditions: [ready] } };
  await Promise.all(nodes.map((name) => send("PATCH", `/api/v1/nodes/${name}/status`, body)));
}

function newAddress(): string {
  const serial = addressesGiven++;
  return `10.244.${Math.floor(serial / HOSTS_PER_SUBNET)}.${(serial % HOSTS_PER_SUBNET) + 1}`;
}

async function play(pod: Pod): Promise<void> {
  if (!nodes.includes(pod.spec.nodeName ?? "")) return;
  const { namespace, name, uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
  const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
  if (hasEnded(pod)) {
    const awaitsKubelet = deletionTimestamp && deletionGracePeriodSeconds;
    if (awaitsKubelet)
      await send("DELETE", path, { gracePeriodSeconds: 0, preconditions: { uid } });
    return;
  }
  // The containers of a Pod that is being deleted are killed.
  const course = deletionTimestamp ? "fail" : courseOf(pod);
  if (!deletionTimestamp && playedCourses.get(uid) === course) return;
  playedCourses.set(uid, course);
  const status = statusOf(pod, course, pod.status.podIP ?? newAddress(), now());
  await send("PATCH", `${path}/status`, { metadata: { uid }, status });
}

async function followPods(): Promise<void> {
  type PodList = { items: Pod[]; metadata: { resourceVersion: string } };
  const { items, metadata } = (await send("GET", "/api/v1/pods")) as PodList;
  for (const pod of items) play(pod).catch(console.error);
  const path = `/api/v1/pods?watch=true&resourceVersion=${metadata.resourceVersion}`;
  for await (const line of createInterface({ input: await open({ path }) })) {
    const { type, object } = JSON.parse(line) as { type: string; object: Pod };
    if (type === "DELETED") playedCourses.delete(object.metadata.uid);
    else if (type !== "ERROR") play(object).catch(console.error);
  }
}

await Promise.all(nodes.map(register));
await sendHeartbeats();
setInterval(() => sendHeartbeats().catch(console.error), HEARTBEAT_MS);
for (;;) {
  await followPods().catch(console.error);
  await sleep(RELIST_MS);
}
