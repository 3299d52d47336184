// What users do to their workloads, as seeded data that any cluster can be put through.
import { Random } from "../random.js";

export const NODES = 3;

type Amount = number | `${number}%`;

export type Workload = Readonly<
  { replicas: number } & (
    | { kind: "Deployment"; strategy: "Recreate" | { maxSurge: Amount; maxUnavailable: Amount } }
    | { kind: "StatefulSet"; isParallel: boolean; partition: number }
    | { kind: "DaemonSet"; surges: boolean }
    | { kind: "ReplicaSet" }
    | { kind: "Job"; isIndexed: boolean }
  )
>;

export type Step = Readonly<
  | { verb: "scale"; replicas: number }
  /** The Pods of `STUCK_VERSION` never get ready. */
  | { verb: "edit"; version: number }
  | { verb: "pause"; isPaused: boolean }
  /** Befalls the first Pod in an order that does not depend on the cluster's choices. */
  | { verb: "fail-pod" | "delete-pod" }
  /** Each Node in turn, since which Pods one Node has is the scheduler's choice. */
  | { verb: "drain" }
  /** Deletes the workload and creates it again, with its Pods gone or left to be adopted. */
  | { verb: "recreate"; propagation: "Background" | "Orphan" }
>;

export type History = Readonly<{ workload: Workload; steps: readonly Step[] }>;

export const STUCK_VERSION = 3;

const WORKLOADS: readonly ((random: Random, replicas: number) => Workload)[] = [
  (_, replicas) => ({ kind: "Deployment", replicas, strategy: "Recreate" }),
  rollingDeployment,
  rollingDeployment,
  rollingDeployment,
  (random, replicas) => {
    const partition = random.pick([0, 0, 2]);
    return { kind: "StatefulSet", replicas, isParallel: random.chance(50), partition };
  },
  (random) => ({ kind: "DaemonSet", replicas: NODES, surges: random.chance(50) }),
  (_, replicas) => ({ kind: "ReplicaSet", replicas }),
  (random, replicas) => ({ kind: "Job", replicas, isIndexed: random.chance(50) }),
];

function rollingDeployment(random: Random, replicas: number): Workload {
  const maxSurge = random.pick<Amount>([0, 1, "25%", "100%"]);
  const maxUnavailable = random.pick<Amount>(maxSurge === 0 ? [1, "50%"] : [0, 1, "25%"]);
  return { kind: "Deployment", replicas, strategy: { maxSurge, maxUnavailable } };
}

/** A verb that is listed twice is twice as likely. */
const VERBS: Readonly<Record<Workload["kind"], readonly Step["verb"][]>> = {
  Deployment: ["scale", "scale", "edit", "edit", "edit", "pause", "fail-pod", "drain", "recreate"],
  StatefulSet: ["scale", "edit", "edit", "fail-pod", "delete-pod", "drain", "recreate"],
  DaemonSet: ["edit", "edit", "fail-pod", "delete-pod", "drain", "recreate"],
  ReplicaSet: ["scale", "edit", "fail-pod", "delete-pod", "drain", "recreate"],
  Job: ["scale", "pause", "pause", "fail-pod"],
};

function stepOf(verb: Step["verb"], random: Random): Step {
  if (verb === "scale") return { verb, replicas: random.below(9) };
  if (verb === "edit") return { verb, version: random.below(STUCK_VERSION + 1) };
  if (verb === "pause") return { verb, isPaused: random.chance(50) };
  if (verb === "recreate") return { verb, propagation: random.pick(["Background", "Orphan"]) };
  return { verb };
}

export function historyOf(seed: string, length: number): History {
  const random = new Random(seed);
  const workload = random.pick(WORKLOADS)(random, 1 + random.below(6));
  const steps = Array.from({ length }, () => stepOf(random.pick(VERBS[workload.kind]), random));
  return { workload, steps };
}
