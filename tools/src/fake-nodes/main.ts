// Runs the runtime's simulated Nodes for kube-up, so that the real controllers and scheduler have
// Pods that move. KUBE_PODS may name a module whose default export is the `pods` option.
//   node tools/dist/fake-nodes/main.js N        with KUBECONFIG set
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { connect } from "@slipway/client";
import { Lease, Node } from "@slipway/client/kinds";
import { start } from "@slipway/controller";
import { nodeControllers } from "../../../apps/runtime/dist/controllers/nodes/index.js";

/** Kubernetes' node controller takes a Node for lost once its Lease is 50 seconds old. */
const HEARTBEAT_MS = 10_000;

const { KUBECONFIG, KUBE_PODS } = process.env;
const nodes = Number(process.argv[2]);
if (!KUBECONFIG || !Number.isInteger(nodes) || nodes < 0) {
  throw new Error("Set KUBECONFIG, and give the number of Nodes.");
}
const pods = KUBE_PODS ? (await import(pathToFileURL(KUBE_PODS).href)).default : undefined;
if (KUBE_PODS && typeof pods !== "function") {
  throw new Error(`The default export of ${KUBE_PODS} must be a function.`);
}
const cluster = await connect({ kubeconfig: KUBECONFIG });

async function renewLeases(): Promise<void> {
  const renewTime = new Date().toISOString().replace("Z", "000Z");
  const { items } = await cluster.list(Node);
  const renewals = items.map(({ metadata: { name } }) => {
    const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime };
    return cluster.apply(Lease, { metadata: { namespace: "kube-node-lease", name }, spec });
  });
  await Promise.all(renewals);
}

const running = start(nodeControllers({ nodes, pods }), { cluster });
running.stopped.then(() => process.exit());
await running.ready;
console.log(`Playing ${nodes} Nodes.`);
for (;;) {
  await renewLeases().catch(console.error);
  await sleep(HEARTBEAT_MS);
}
