// Takes a Pod's containers as far along its course as they can go now.
import type { Container, ContainerStatus } from "@slipway/client/kinds";
import { getOwn } from "@slipway/core";
import { isSidecar } from "../../conventions/amounts.js";
import { controllerOf } from "../shared/children.js";
import type { LivePod } from "../shared/pods.js";
import { crashLoop, exit, KILLED, kill, notCreated, run, wait, wasCreated } from "./containers.js";
import type { Course } from "./options.js";

export type Statuses = Readonly<{
  initContainerStatuses?: ContainerStatus[] | undefined;
  containerStatuses: ContainerStatus[];
  ephemeralContainerStatuses?: ContainerStatus[] | undefined;
}>;

type Scene = Readonly<{
  pod: LivePod;
  now: number;
  course: Course;
  /** False while `simulate-after` delays the course's step. */
  isDue: boolean;
  /** False while a resize is pending, so that containers keep what they were given. */
  grantsResources: boolean;
  /** Why a container cannot be created, if it cannot. */
  obstacleTo(container: Container): string | undefined;
}>;

type Step = (status: ContainerStatus, container: Container) => ContainerStatus;

/** Applies a step to each container of the Pod, in the order in which they start. */
function eachContainer(
  { spec, status }: LivePod,
  steps: Readonly<{ init: Step; app: Step; ephemeral: Step }>,
): Statuses {
  const take = (step: Step, statuses?: ContainerStatus[]) => (container: Container) =>
    step(statuses?.find(({ name }) => name === container.name) ?? notCreated(container), container);
  return {
    initContainerStatuses: spec.initContainers?.map(take(steps.init, status.initContainerStatuses)),
    containerStatuses: spec.containers.map(take(steps.app, status.containerStatuses)),
    ephemeralContainerStatuses: spec.ephemeralContainers?.map(
      take(steps.ephemeral, status.ephemeralContainerStatuses),
    ),
  };
}

/** Leaves the containers as they are, and has any new one wait. */
export function hold(pod: LivePod, waiting?: Readonly<{ reason: string; message: string }>) {
  const usual = pod.spec.initContainers ? "PodInitializing" : "ContainerCreating";
  const step: Step = (status) =>
    wasCreated(status) ? status : wait(status, waiting?.reason ?? usual, waiting?.message);
  return eachContainer(pod, { init: step, app: step, ephemeral: step });
}

/** Ends all that run. Sidecars and ephemeral containers stop when asked, and the others are killed. */
export function stop(pod: LivePod, statuses: Statuses, now: number): Statuses {
  const ask: Step = (status) => exit(status, 0, now);
  const steps = { init: ask, app: (status: ContainerStatus) => kill(status, now), ephemeral: ask };
  return eachContainer({ ...pod, status: { ...pod.status, ...statuses } }, steps);
}

export function play(scene: Scene): Statuses {
  const { pod, now } = scene;
  let isInitialized = true;
  return eachContainer(pod, {
    init(status, container) {
      if (status.state?.terminated) return status;
      if (!isInitialized && !wasCreated(status)) return wait(status, "PodInitializing");
      const started = start(status, container, scene);
      if (!started.state?.running) {
        isInitialized = false;
        return started;
      }
      return { ...(isSidecar(container) ? started : exit(started, 0, now)), ready: true };
    },
    app: (status, container) =>
      isInitialized ? follow(status, container, scene) : wait(status, "PodInitializing"),
    ephemeral: (status, container) => run(status, container, pod, now),
  });
}

/** Starts a container if it can be. One that runs is restarted if its spec calls for that. */
function start(before: ContainerStatus, container: Container, scene: Scene): ContainerStatus {
  const { pod, now, grantsResources } = scene;
  const isOutdated =
    before.image !== container.image || (grantsResources && resizeRestarts(before, container));
  const status = isOutdated ? kill(before, now) : before;
  const obstacle = wasCreated(status) ? undefined : scene.obstacleTo(container);
  if (obstacle) return wait(status, "CreateContainerConfigError", obstacle);
  return withResources(run(status, container, pod, now), container, scene);
}

function withResources(status: ContainerStatus, { resources }: Container, scene: Scene) {
  if (!scene.grantsResources) return status;
  return { ...status, resources, allocatedResources: resources?.requests };
}

function resizeRestarts({ resources: had = {} }: ContainerStatus, container: Container): boolean {
  const { resizePolicy = [], resources: wants = {} } = container;
  const isResized = (resource: string) =>
    (["requests", "limits"] as const).some(
      (side) => getOwn(had[side] ?? {}, resource) !== getOwn(wants[side] ?? {}, resource),
    );
  return resizePolicy.some(
    ({ restartPolicy, resourceName }) =>
      restartPolicy === "RestartContainer" && isResized(resourceName),
  );
}

/** The step of one of the Pod's own containers. */
function follow(status: ContainerStatus, container: Container, scene: Scene): ContainerStatus {
  const { pod, now, course, isDue } = scene;
  if (status.state?.terminated) return status;
  if (!isDue && wasCreated(status) && status.image === container.image) return status;

  if (course === "image-error") {
    const pulling = { ...exit(status, KILLED, now), image: container.image ?? "" };
    if (!isDue) return wait(pulling, "ContainerCreating");
    return wait(pulling, "ImagePullBackOff", `Back-off pulling image "${container.image}"`);
  }
  const exitCode = isDue
    ? { succeed: 0, fail: 1, ready: undefined, unready: undefined }[course]
    : undefined;
  const loops = exitCode !== undefined && restartsAfter(exitCode, pod);
  const started = loops && wasCreated(status) ? status : start(status, container, scene);
  if (!wasCreated(started)) return started;
  if (loops) return crashLoop(started, container, pod, { exitCode, now });
  if (exitCode !== undefined) return exit(started, exitCode, now);
  // A Pod that is to end is ready until it does.
  return { ...started, ready: course === "ready" ? isDue : course !== "unready" };
}

/**
 * A Pod that nothing controls may succeed even under `Always`, which is the policy that most have
 * only by default. Any other would be replaced as fast as it ended, for ever.
 */
function restartsAfter(exitCode: number, pod: LivePod): boolean {
  const { restartPolicy } = pod.spec;
  if (exitCode !== 0) return restartPolicy !== "Never";
  return restartPolicy === "Always" && controllerOf(pod) !== undefined;
}
