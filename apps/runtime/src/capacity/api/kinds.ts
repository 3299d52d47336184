import type { Condition, Kind, KubeObject } from "@slipway/client";

export const FIELD_MANAGER = "slipway-capacity";

const API = { group: "slipway.dev", version: "v1alpha1" };

export const POOLS: Kind<CapacityPool> = {
  ...API,
  kind: "CapacityPool",
  plural: "capacitypools",
  namespaced: false,
};

export const RESERVATIONS: Kind<Reservation> = {
  ...API,
  kind: "Reservation",
  plural: "reservations",
  namespaced: true,
};

/** Kubernetes quantities, by resource name. */
export type Quantities = Record<string, string | number>;

/** The end is excluded. Slipway writes both in UTC and whole seconds, so they compare as text. */
export type Window = { start: string; end: string };

export type Maintenance = Window & { resources?: Quantities };

export type ShareSpec = {
  namespaces: string[];
  peak?: Quantities;
  average?: Quantities;
  window?: string;
};

export type PolicySpec = {
  maxDuration?: string;
  horizon?: string;
  shares?: ShareSpec[];
  guard?: string[];
};

export type PoolSpec = { capacity: Quantities; maintenance?: Maintenance[]; policy?: PolicySpec };

/** One Reservation's hold on a pool. */
export type Entry = {
  uid: string;
  /** The latest generation that was judged. If that edit was refused, `request` is an older one's. */
  generation: number;
  namespace: string;
  name: string;
  /** The `requestHash` of the spec that was booked. */
  request: string;
  resources: Quantities;
  /** In order of time, and never empty. */
  windows: Window[];
  /** When an edit was booked, if that was after its start. The time before is in the ledger's `past`. */
  since?: string;
};

/** An encoded `Timeline` for each namespace. */
export type EncodedUse = Record<string, string>;

/** The Pods that ask for guarded resources and belong to no Job. */
export type UnguardedPods = {
  count: number;
  resources: Quantities;
  /** The first of them, as `namespace/name`. */
  names: string[];
};

export type PoolStatus = {
  observedGeneration: number;
  bookings: number;
  conditions: Condition[];
  ledger: { version: number; entries: Entry[]; past?: EncodedUse };
  unguardedPods?: UnguardedPods;
};

export type CapacityPool = KubeObject & { spec: PoolSpec; status?: PoolStatus };

export type Repeat = { cron: string; timeZone?: string; count: number };

export type ReservationSpec = {
  pool: string;
  resources: Quantities;
  duration: string;
  start?: string;
  notBefore?: string;
  deadline?: string;
  repeat?: Repeat;
  jobSelector?: {
    matchLabels?: Record<string, string>;
    matchExpressions?: { key: string; operator: string; values?: string[] }[];
  };
  releaseWhenDone?: boolean;
  warnBefore?: string;
};

export type Phase = "Booked" | "Active" | "Finished" | "Unschedulable";

export type ReservationStatus = {
  observedGeneration: number;
  phase: Phase;
  conditions: Condition[];
  /** Orders Reservations that were created within one second. */
  arrival: number;
  /** Of a refusal: the generation of the pool that it holds for, or 0 if there was no pool. */
  poolGeneration?: number;
  /** The rest describe the booking that it holds, which after a refused edit is not its spec's. */
  pool?: string;
  request?: string;
  windows?: Window[];
  /** The window that is open, or else the next, or else the last. */
  window?: Window;
};

export type Reservation = KubeObject & {
  metadata: { uid: string; generation: number };
  spec: ReservationSpec;
  status?: ReservationStatus;
};

export type RefusalReason =
  | "InsufficientCapacity"
  | "InvalidSpec"
  | "LedgerFull"
  | "PolicyViolation"
  | "PoolNotFound"
  | "PoolNotReady"
  | "TooLate"
  | "UnknownResource";

/** Why a request is not booked, as its `Ready` condition says it. */
export type Refusal = Readonly<{ reason: RefusalReason; message: string }>;
