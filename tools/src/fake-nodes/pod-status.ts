type Container = Readonly<{ name: string; image: string }>;

/** The fields that a kubelet reads. */
export type Pod = Readonly<{
  metadata: {
    namespace: string;
    name: string;
    uid: string;
    deletionTimestamp?: string;
    deletionGracePeriodSeconds?: number;
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string }[];
  };
  spec: {
    nodeName?: string;
    restartPolicy: string;
    initContainers?: Container[];
    containers: Container[];
  };
  status: { phase: string; podIP?: string; conditions?: { type: string }[] };
}>;

const COURSES = ["ready", "unready", "succeed", "fail", "image-error"] as const;
export type Course = (typeof COURSES)[number];

const KUBELET_CONDITIONS = ["Initialized", "ContainersReady", "Ready"];
const HOOK_ANNOTATIONS = ["helm.sh/hook", "argocd.argoproj.io/hook"];

/** What the Pod's `slipway.dev/simulate` annotation says, or else what is usual for such a Pod. */
export function courseOf({ metadata, spec }: Pod): Course {
  const { annotations = {}, ownerReferences = [] } = metadata;
  const stated = annotations["slipway.dev/simulate"];
  if (stated !== undefined) {
    const course = COURSES.find((name) => name === stated);
    if (course) return course;
    throw new Error(`Pod ${metadata.name}: the course must be one of ${COURSES.join(", ")}`);
  }
  const isHook = HOOK_ANNOTATIONS.some((key) => key in annotations);
  const isOfJob = ownerReferences.some(({ kind }) => kind === "Job");
  return (isHook || isOfJob) && spec.restartPolicy !== "Always" ? "succeed" : "ready";
}

export function hasEnded({ status }: Pod): boolean {
  return status.phase === "Succeeded" || status.phase === "Failed";
}

/** The status that a kubelet would report at `time`, as a merge patch. */
export function statusOf(pod: Pod, course: Course, podIP: string, time: string): object {
  const ended = (exitCode: number, reason: string) => ({
    terminated: { exitCode, reason, startedAt: time, finishedAt: time },
  });
  const running = { phase: "Running", state: { running: { startedAt: time } } };
  const restarts = pod.spec.restartPolicy !== "Never" && !pod.metadata.deletionTimestamp;
  const keepsCrashing = course === "fail" && restarts;
  const { phase, state } = {
    ready: running,
    unready: running,
    succeed: { phase: "Succeeded", state: ended(0, "Completed") },
    fail: keepsCrashing
      ? { phase: "Running", state: { waiting: { reason: "CrashLoopBackOff" } } }
      : { phase: "Failed", state: ended(1, "Error") },
    "image-error": { phase: "Pending", state: { waiting: { reason: "ImagePullBackOff" } } },
  }[course];

  const ready = course === "ready";
  const ours = KUBELET_CONDITIONS.map((type) => ({
    type,
    status: ready || type === "Initialized" ? "True" : "False",
    lastTransitionTime: time,
  }));
  const others = pod.status.conditions?.filter(({ type }) => !KUBELET_CONDITIONS.includes(type));
  const identity = ({ name, image }: Container) => ({ name, image, imageID: "" });
  return {
    phase,
    podIP,
    podIPs: [{ ip: podIP }],
    hostIP: "192.0.2.1",
    startTime: time,
    conditions: [...(others ?? []), ...ours],
    initContainerStatuses: pod.spec.initContainers?.map((container) => ({
      ...identity(container),
      ready: true,
      restartCount: 0,
      state: ended(0, "Completed"),
    })),
    containerStatuses: pod.spec.containers.map((container) => ({
      ...identity(container),
      ready,
      started: "running" in state,
      state,
      restartCount: keepsCrashing ? 3 : 0,
      lastState: keepsCrashing ? ended(1, "Error") : {},
    })),
  };
}
