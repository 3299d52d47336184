// Keeps a Node's taints in step with its conditions and with `unschedulable`.
import { timestamp } from "@slipway/client";
import { Node, type Taint } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { findCondition } from "../../../conventions/conditions.js";
import { type Decision, NOTHING_TO_DO, patch } from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";
import type { LiveNode } from "../../shared/placement.js";

type Test = (node: LiveNode) => boolean;

function reports(type: string, wanted: string): Test {
  return ({ status }) => findCondition(status.conditions, type)?.status === wanted;
}

const RULES: readonly (readonly [name: string, effect: Taint["effect"], applies: Test])[] = [
  ["not-ready", "NoSchedule", reports("Ready", "False")],
  ["not-ready", "NoExecute", reports("Ready", "False")],
  ["unreachable", "NoSchedule", reports("Ready", "Unknown")],
  ["unreachable", "NoExecute", reports("Ready", "Unknown")],
  ["memory-pressure", "NoSchedule", reports("MemoryPressure", "True")],
  ["disk-pressure", "NoSchedule", reports("DiskPressure", "True")],
  ["pid-pressure", "NoSchedule", reports("PIDPressure", "True")],
  ["network-unavailable", "NoSchedule", reports("NetworkUnavailable", "True")],
  ["unschedulable", "NoSchedule", ({ spec }) => spec.unschedulable === true],
];

export function decideTaints(node: LiveNode, now: number): Decision {
  const { taints: before = [] } = node.spec;
  let taints = before;
  for (const [name, effect, applies] of RULES) {
    const key = `node.kubernetes.io/${name}`;
    const present = taints.find((taint) => taint.key === key && taint.effect === effect);
    if (present && !applies(node)) taints = taints.filter((taint) => taint !== present);
    if (!present && applies(node)) taints = [...taints, { key, effect, timeAdded: timestamp(now) }];
  }
  return taints === before ? NOTHING_TO_DO : { actions: [patch(Node, node, { spec: { taints } })] };
}

export function conditionTaintController(): Controller {
  return decidingController(Node, { name: "node-controller", decider: () => decideTaints });
}
