// The states of one container, and the steps between them.
import { timestamp } from "@slipway/client";
import type { Container, ContainerStatus } from "@slipway/client/kinds";
import { controllerOf } from "../shared/children.js";
import type { LivePod } from "../shared/pods.js";

export const CRASH_LOOP = "CrashLoopBackOff";
/** As after SIGKILL. */
export const KILLED = 137;
const FIRST_BACKOFF_SECONDS = 10;
const MAX_BACKOFF_SECONDS = 300;
const RESTARTS_BEFORE_REST = 10;
/** After a jump in time, a Job gets to see its Pod's restarts in steps of at most this many. */
const MAX_RESTARTS_AT_ONCE = 100;

export function notCreated({ name, image = "" }: Container): ContainerStatus {
  return { name, image, imageID: "", ready: false, started: false, restartCount: 0 };
}

/** Whether it runs or has run. A status that a test or `simulate` wrote may have no ID. */
export function wasCreated({ containerID, state, lastState }: ContainerStatus): boolean {
  return Boolean(containerID ?? state?.running ?? state?.terminated ?? lastState?.terminated);
}

/** Keeps a container running, or starts it. Any start but the first counts as a restart. */
export function run(
  status: ContainerStatus,
  { name, image = "" }: Container,
  pod: LivePod,
  now: number,
): ContainerStatus {
  if (status.state?.running) return status;
  const restartCount = status.restartCount + Number(wasCreated(status));
  return {
    ...status,
    image,
    imageID: image,
    containerID: `slipway://${pod.metadata.uid}-${name}-${restartCount}`,
    restartCount,
    started: true,
    state: { running: { startedAt: timestamp(now) } },
    lastState: status.state?.terminated ? status.state : status.lastState,
  };
}

/** Ends a container, if it runs. */
export function exit(status: ContainerStatus, exitCode: number, now: number): ContainerStatus {
  const { containerID, state: { running } = {} } = status;
  if (!running) return status;
  const reason = exitCode === 0 ? "Completed" : "Error";
  const terminated = { containerID, exitCode, reason, ...running, finishedAt: timestamp(now) };
  return { ...status, ready: false, started: false, state: { terminated } };
}

/** Ends a container for good. One that waited to restart shows how it last ended. */
export function kill(status: ContainerStatus, now: number): ContainerStatus {
  const { state, lastState } = status;
  if (state?.waiting && lastState?.terminated)
    return { ...status, state: lastState, lastState: {} };
  return exit(status, KILLED, now);
}

export function wait(status: ContainerStatus, reason: string, message?: string): ContainerStatus {
  const lastState = status.state?.terminated ? status.state : status.lastState;
  return {
    ...status,
    ready: false,
    started: false,
    state: { waiting: { reason, message } },
    lastState,
  };
}

function backoffSeconds({ restartCount }: ContainerStatus): number {
  return Math.min(MAX_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** Math.max(0, restartCount - 1));
}

/**
 * When a crash loop has its next restart. It comes to rest after some, so that a cluster can.
 * That of a Job's Pod goes on, since the Job counts the restarts against its `backoffLimit`.
 */
export function restartsAt(status: ContainerStatus, pod: LivePod): number | undefined {
  if (status.state?.waiting?.reason !== CRASH_LOOP) return undefined;
  if (status.restartCount >= RESTARTS_BEFORE_REST && controllerOf(pod)?.kind !== "Job") {
    return undefined;
  }
  const crashedAt = Date.parse(status.lastState?.terminated?.finishedAt ?? "");
  return crashedAt ? crashedAt + backoffSeconds(status) * 1000 : undefined;
}

/** Has a container exit as soon as it starts, each time that it is due to. */
export function crashLoop(
  status: ContainerStatus,
  container: Container,
  pod: LivePod,
  { exitCode, now }: Readonly<{ exitCode: number; now: number }>,
): ContainerStatus {
  const { name, namespace, uid } = pod.metadata;
  const crash = (before: ContainerStatus, at: number) =>
    exit(run(before, container, pod, at), exitCode, at);
  const backOff = (crashed: ContainerStatus) => {
    const seconds = backoffSeconds(crashed);
    const delay = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
    const subject = `container=${container.name} pod=${name}_${namespace}(${uid})`;
    return wait(crashed, CRASH_LOOP, `back-off ${delay} restarting failed ${subject}`);
  };

  const isLooping =
    status.state?.waiting?.reason === CRASH_LOOP && status.image === container.image;
  // The first restart comes at once.
  let current = isLooping ? status : backOff(crash(crash(status, now), now));
  for (let restarts = 0; restarts < MAX_RESTARTS_AT_ONCE; restarts++) {
    const at = restartsAt(current, pod);
    if (at === undefined || at > now) break;
    current = backOff(crash(current, at));
  }
  return current;
}
