import type { QuotaKeeping } from "../admission/quota/quotas.js";

/** What a control plane does besides answering requests. */
export type Mode = Readonly<{
  /** Whether deletion cascades, to an object's dependents and a namespace's contents. */
  collects: boolean;
  callsWebhooks: boolean;
  quotas: QuotaKeeping;
  /** Whether the ServiceAccount plugin may run. */
  admitsAccounts: boolean;
  /** Whether what kube-apiserver creates is stored: roles, priority classes, the `kubernetes` Service. */
  storesApiObjects: boolean;
  /** How much there is of Slipway's own kinds. */
  capacity: "none" | "crds" | "controller";
  /** `simulation` runs only if it is asked for. `cluster` is the controllers, a scheduler and Nodes. */
  workloads: "none" | "simulation" | "cluster";
}>;

const MODES = {
  plain: {
    collects: true,
    callsWebhooks: true,
    quotas: "counted",
    admitsAccounts: false,
    storesApiObjects: false,
    capacity: "controller",
    workloads: "simulation",
  },
  cluster: {
    collects: true,
    callsWebhooks: true,
    quotas: "enforced",
    admitsAccounts: true,
    storesApiObjects: true,
    capacity: "controller",
    workloads: "cluster",
  },
  /** It admits as a cluster does. Its caller fills it, and then starts the controllers. */
  rehearsal: {
    collects: true,
    callsWebhooks: false,
    quotas: "enforced",
    admitsAccounts: true,
    storesApiObjects: true,
    capacity: "crds",
    workloads: "cluster",
  },
  /** kube-apiserver alone. Suites that were written for that rely on nothing being collected. */
  envtest: {
    collects: false,
    callsWebhooks: true,
    quotas: "stated",
    admitsAccounts: true,
    storesApiObjects: true,
    capacity: "none",
    workloads: "none",
  },
  /** It only stands in for stored state, so no controller may change what it was given. */
  copy: {
    collects: false,
    callsWebhooks: false,
    quotas: "copied",
    admitsAccounts: false,
    storesApiObjects: false,
    capacity: "crds",
    workloads: "none",
  },
} as const satisfies Record<string, Mode>;

export type ModeName = keyof typeof MODES;

/** Unless one is named, a control plane with a number of Nodes is a cluster, and any other is plain. */
export function modeOf(name: ModeName | undefined, nodes: number | undefined): Mode {
  // A copy of a whole cluster has its ServiceAccounts, and must refuse the Pods that it would.
  if (name === "copy" && nodes !== undefined) return { ...MODES.copy, admitsAccounts: true };
  return MODES[name ?? (nodes === undefined ? "plain" : "cluster")];
}
