// The phase and the conditions that follow from the states of a Pod's containers.
import type { ContainerStatus, PodCondition } from "@slipway/client/kinds";
import { isSidecar } from "../../conventions/amounts.js";
import { findCondition } from "../../conventions/conditions.js";
import type { LivePod } from "../shared/pods.js";
import { wasCreated } from "./containers.js";
import type { Statuses } from "./play.js";

/** Why a condition is false. Undefined if it is true. */
type Lack = Readonly<{ reason?: string; message?: string }> | undefined;

export function phaseOf({ containerStatuses }: Statuses): string {
  if (!containerStatuses.every(wasCreated)) return "Pending";
  const exitCodes = containerStatuses.map(({ state }) => state?.terminated?.exitCode);
  if (exitCodes.includes(undefined)) return "Running";
  return exitCodes.every((code) => code === 0) ? "Succeeded" : "Failed";
}

export type Report = Readonly<{
  statuses: Statuses;
  phase: string;
  hasSandbox: boolean;
  isNodeReady: boolean;
}>;

/** Those that a kubelet owns, without their times. */
export function conditionsOf(pod: LivePod, report: Report): PodCondition[] {
  const { statuses, phase, hasSandbox, isNodeReady } = report;
  const { initContainerStatuses: inits = [], containerStatuses } = statuses;
  const ending = { Succeeded: { reason: "PodCompleted" }, Failed: { reason: "PodFailed" } }[phase];
  const sidecars = inits.filter((_, at) =>
    isSidecar(pod.spec.initContainers?.[at] ?? { name: "" }),
  );
  const incomplete = inits.filter((status) => !wasCreated(status));
  const unready = [...sidecars, ...containerStatuses].filter(({ ready }) => !ready);
  const containersLack = ending ?? naming(unready, "ContainersNotReady", "unready");

  const lacks: Record<string, Lack> = {
    PodReadyToStartContainers: hasSandbox && !ending ? undefined : {},
    Initialized: naming(incomplete, "ContainersNotInitialized", "incomplete"),
    Ready: containersLack ?? closedGates(pod) ?? (isNodeReady ? undefined : {}),
    ContainersReady: containersLack,
    PodScheduled: undefined,
  };
  return Object.entries(lacks).map(([type, lack]) => ({
    type,
    status: lack ? "False" : "True",
    ...(type === "Initialized" && phase === "Succeeded" ? ending : lack),
  }));
}

function naming(statuses: readonly ContainerStatus[], reason: string, adjective: string): Lack {
  if (statuses.length === 0) return undefined;
  const names = statuses.map(({ name }) => name).join(" ");
  return { reason, message: `containers with ${adjective} status: [${names}]` };
}

function closedGates({ spec, status }: LivePod): Lack {
  const messages = (spec.readinessGates ?? []).flatMap(({ conditionType }) => {
    const found = findCondition(status.conditions, conditionType)?.status;
    const gate = `pod readiness gate "${conditionType}"`;
    if (found === undefined) return `corresponding condition of ${gate} does not exist.`;
    return found === "True" ? [] : `the status of ${gate} is not "True", but ${found}`;
  });
  if (messages.length === 0) return undefined;
  return { reason: "ReadinessGatesNotReady", message: messages.join(", ") };
}
