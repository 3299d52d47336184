import { isSidecar } from "../conventions/amounts.js";
import { isTrue } from "../conventions/conditions.js";
import type { ContainerStateTerminated, ContainerStatus, Pod } from "../structs/generated/types.js";
import { AGE, type Layout, NAME, NONE, since, text, wide } from "./cells.js";

function sidecarNames({ spec }: Pod): Set<string> {
  const sidecars = spec.initContainers?.filter(isSidecar);
  return new Set(sidecars?.map(({ name }) => name));
}

/** The position of the init container that the Pod is waiting for, or -1. */
function pendingInit(pod: Pod): number {
  const sidecars = sidecarNames(pod);
  const isDone = ({ name, state, started }: ContainerStatus) =>
    state.terminated?.exitCode === 0 || (sidecars.has(name) && started);
  return pod.status.initContainerStatuses?.findIndex((status) => !isDone(status)) ?? -1;
}

function isInitialized(pod: Pod): boolean {
  return pendingInit(pod) < 0 || isTrue(pod.status.conditions, "Initialized");
}

/** The containers whose readiness and restarts count, at this stage of the Pod's life. */
function activeContainers(pod: Pod): ContainerStatus[] {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
  if (!isInitialized(pod)) return initContainerStatuses.slice(0, pendingInit(pod) + 1);
  const sidecars = sidecarNames(pod);
  return [...initContainerStatuses.filter(({ name }) => sidecars.has(name)), ...containerStatuses];
}

function ready(pod: Pod): string {
  const count = activeContainers(pod).filter(({ ready, state }) => ready && state.running).length;
  return `${count}/${(pod.spec.containers?.length ?? 0) + sidecarNames(pod).size}`;
}

function restarts(pod: Pod, now: number): string {
  const containers = activeContainers(pod);
  const count = containers.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const latest = containers
    .flatMap(({ lastState }) => lastState.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return count > 0 && latest ? `${count} (${since(latest, now)} ago)` : String(count);
}

function endOf({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

function troubleOf({ state }: ContainerStatus): string | undefined {
  return state.waiting?.reason ?? (state.terminated && endOf(state.terminated));
}

function initStatus(pod: Pod): string | undefined {
  const position = pendingInit(pod);
  const container = pod.status.initContainerStatuses?.[position];
  if (!container) return undefined;
  const trouble = troubleOf(container) ?? "PodInitializing";
  const progress = `${position}/${pod.spec.initContainers?.length ?? 0}`;
  return `Init:${trouble === "PodInitializing" ? progress : trouble}`;
}

function status(pod: Pod): string {
  const { phase = "", reason, conditions, containerStatuses = [] } = pod.status;
  if (pod.metadata.deletionTimestamp && phase !== "Succeeded" && phase !== "Failed") {
    return reason === "NodeLost" ? "Unknown" : "Terminating";
  }
  const trouble = isInitialized(pod) ? containerStatuses.map(troubleOf).find(Boolean) : undefined;
  if (
    trouble === "Completed" &&
    containerStatuses.some(({ ready, state }) => ready && state.running)
  ) {
    return isTrue(conditions, "Ready") ? "Running" : "NotReady";
  }
  const gated = conditions?.find((condition) => condition.reason === "SchedulingGated")?.reason;
  return trouble ?? initStatus(pod) ?? gated ?? reason ?? phase;
}

function readinessGates({ spec: { readinessGates: gates }, status }: Pod): string {
  if (!gates) return NONE;
  const open = gates.filter(({ conditionType }) => isTrue(status.conditions, conditionType));
  return `${open.length}/${gates.length}`;
}

const ENDINGS = new Map([
  ["Succeeded", "The pod has completed successfully."],
  ["Failed", "The pod failed."],
]);

export const POD: Layout<Pod> = {
  columns: [
    NAME,
    text("Ready", ready),
    text("Status", status),
    text("Restarts", restarts),
    AGE,
    wide("IP", ({ status }) => status.podIP ?? NONE),
    wide("Node", ({ spec }) => spec.nodeName ?? NONE),
    wide("Nominated Node", ({ status }) => status.nominatedNodeName ?? NONE),
    wide("Readiness Gates", readinessGates),
  ],
  conditions({ status: { phase = "" } }) {
    const message = ENDINGS.get(phase);
    return message ? [{ type: "Completed", status: "True", reason: phase, message }] : undefined;
  },
};
