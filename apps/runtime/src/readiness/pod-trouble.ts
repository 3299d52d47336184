import { conditionOf, type KubeObject } from "@slipway/client";
import type { ContainerStatus, PodSpec, PodStatus } from "../structs/generated/types.js";

/** The most telling first. */
const TROUBLES = [
  "crashing",
  "cannot-start",
  "unschedulable",
  "gated",
  "exited",
  "stopped",
  "starting",
] as const;

/** Why a Pod is not ready. */
export type Trouble = Readonly<{
  kind: (typeof TROUBLES)[number];
  text: string;
  /** The run of a container whose log may say more. */
  crash?: Readonly<{ container: string; previous: boolean; restarts: number }>;
}>;

/** A container waits for these reasons on its usual way up. */
const USUAL_WAITS = ["ContainerCreating", "PodInitializing"];

/** Undefined for a Pod that is ready or has succeeded. */
export function troubleOf(pod: KubeObject): Trouble | undefined {
  const status = (pod.status ?? {}) as PodStatus;
  const { phase = "Pending", initContainerStatuses, containerStatuses } = status;
  if (phase === "Succeeded") return undefined;
  // The kubelet stopped it or turned it away, so its containers' exit codes say nothing.
  if (phase === "Failed" && status.reason) {
    return { kind: "stopped", text: withDetail(status.reason, status.message) };
  }
  if (phase !== "Failed" && conditionOf(pod, "Ready")?.status === "True") return undefined;

  const [worst] = [
    ...(initContainerStatuses ?? []).flatMap((it) => containerTrouble(it, "init container") ?? []),
    ...(containerStatuses ?? []).flatMap((it) => containerTrouble(it, "container") ?? []),
  ].sort(bySeverity);
  if (worst) return worst;
  if (phase === "Failed") return { kind: "stopped", text: withDetail("Failed", status.message) };
  // With every container ready, the message names the readiness gate that is not.
  const text = withDetail(`it is ${phase}, and not ready`, conditionOf(pod, "Ready")?.message);
  return schedulingTrouble(pod) ?? { kind: "starting", text };
}

export function bySeverity(a: Trouble, b: Trouble): number {
  return TROUBLES.indexOf(a.kind) - TROUBLES.indexOf(b.kind);
}

function schedulingTrouble(pod: KubeObject): Trouble | undefined {
  const gates = (pod.spec as PodSpec | undefined)?.schedulingGates?.map(({ name }) => name) ?? [];
  if (gates.length > 0) return { kind: "gated", text: `SchedulingGated by ${gates.join(", ")}` };
  const { status, reason, message } = conditionOf(pod, "PodScheduled") ?? {};
  if (status !== "False" || !reason) return undefined;
  const kind = reason === "Unschedulable" ? "unschedulable" : "starting";
  return { kind, text: withDetail(reason, message) };
}

function containerTrouble(container: ContainerStatus, role: string): Trouble | undefined {
  const { name, ready, started, state, lastState, restartCount: restarts = 0 } = container;
  if (ready || state?.terminated?.exitCode === 0) return undefined;
  const lastRun = state?.terminated ?? lastState?.terminated;
  const crash = lastRun && { container: name, previous: !state?.terminated, restarts };
  const exit = lastRun && withDetail(`exited with ${lastRun.exitCode}`, lastRun.reason);
  const trouble = (kind: Trouble["kind"], text: string): Trouble => ({
    kind,
    text: `${role} ${name}: ${text}`,
    crash,
  });

  const { reason = "", message } = state?.waiting ?? {};
  // Its message gives only the length of the back-off.
  if (reason === "CrashLoopBackOff") {
    return trouble("crashing", `CrashLoopBackOff, it keeps crashing${exit ? ` and ${exit}` : ""}`);
  }
  if (reason && !USUAL_WAITS.includes(reason)) {
    return trouble("cannot-start", withDetail(reason, message));
  }
  if (exit && state?.terminated) return trouble("exited", `it ${exit}`);
  if (exit) return trouble("exited", `it is not ready since it ${exit}`);
  if (!state?.running) return reason ? trouble("starting", reason) : undefined;
  if (role === "init container") return trouble("starting", "it is still running");
  const probe = started === false ? "startup" : "readiness";
  return trouble("starting", `it is running, but has not passed its ${probe} probe`);
}

function withDetail(text: string, detail: string | undefined): string {
  return detail ? `${text} (${detail.trim()})` : text;
}
