// Pods whose status a test writes itself, so that no scheduler or Node has a part in it.
import { Pod } from "@slipway/client/kinds";

export const merge = (body) => ({ type: "merge", body });

export function podNamed(name, spec = {}, metadata = {}) {
  const containers = [{ name: "app", image: "app" }];
  return {
    metadata: { name, labels: { app: "web" }, ...metadata },
    spec: { schedulerName: "none", containers, ...spec },
  };
}

export function runningAt(ip, isReady = true) {
  const conditions = [{ type: "Ready", status: isReady ? "True" : "False" }];
  return { phase: "Running", podIP: ip, podIPs: [{ ip }], conditions };
}

export function report(cluster, name, status) {
  return cluster.patch(Pod, name, merge({ status }), { subresource: "status" });
}

export async function runPod(cluster, pod, status) {
  await cluster.create(Pod, pod);
  return report(cluster, pod.metadata.name, status);
}

/** A decision's actions, without their grouping into steps. */
export const actionsOf = ({ actions }) => actions.flat();
