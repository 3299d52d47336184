import { nameOf } from "@slipway/client";
import { ConfigMap, Node, Pod, Role, Secret } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { findCondition } from "../../conventions/conditions.js";
import type { LiveNode } from "../shared/placement.js";
import { isTerminal, type LivePod } from "../shared/pods.js";
import { hasPendingResize } from "../shared/room.js";
import { isRegistered } from "./registration.js";
import { requirementsOf } from "./requirements.js";

/** Queues each bound Pod that a change concerns, and no other. */
export function requeueOnChanges({ cache, enqueue }: SetupContext): void {
  const pods = cache(Pod);
  const requeue = (some: readonly LivePod[]): void => {
    for (const pod of some) enqueue(nameOf(pod));
  };

  const resizing = pods.index("resizing", (it) => (hasPendingResize(it) ? it.spec.nodeName : []));
  pods.subscribe(({ key, previous, current }) => {
    if (current?.spec.nodeName) enqueue(key);
    const mayFreeRoom =
      !current ||
      isTerminal(current) ||
      previous?.status.observedGeneration !== current.status.observedGeneration;
    if (previous?.spec.nodeName && mayFreeRoom) requeue(resizing.get(previous.spec.nodeName));
  });

  const byNode = pods.index("node", ({ spec }) => spec.nodeName);
  const whatPodsDependOn = (node: LiveNode) => [
    isRegistered(node),
    findCondition(node.status.conditions, "Ready")?.status ?? "",
    node.status.allocatable ?? {},
  ];
  cache(Node).subscribe(({ previous, current }) => {
    if (!current || (previous && jsonEqual(whatPodsDependOn(previous), whatPodsDependOn(current))))
      return;
    requeue(byNode.get(current.metadata.name));
  });

  const awaiting = pods.index("requirement", (pod) =>
    pod.status.phase === "Pending" && pod.spec.nodeName
      ? requirementsOf(pod).flatMap(({ kind, name }) => [
          `${kind} ${pod.metadata.namespace}/${name}`,
          `Role ${pod.metadata.namespace}`,
        ])
      : [],
  );
  cache(ConfigMap).subscribe(({ key }) => requeue(awaiting.get(`ConfigMap ${key}`)));
  cache(Secret).subscribe(({ key }) => requeue(awaiting.get(`Secret ${key}`)));
  cache(Role).subscribe(({ current }) =>
    requeue(awaiting.get(`Role ${current?.metadata.namespace}`)),
  );
}
