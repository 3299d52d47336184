// What `slipway capacity` shows, as plain data. Times are RFC 3339, in UTC.
import type { Phase, UnguardedPods, Window } from "../api/kinds.js";

/** `value` is in whole units, such as cores or bytes, for drawing. `text` is exact. */
export type Measure = Readonly<{ value: number; text: string }>;

/** Holds from `at` until the next step. Before the first, and in the last, both are zero. */
export type UseStep = Readonly<{ at: string; booked: Measure; maintenance: Measure }>;

export type ResourceUse = Readonly<{ name: string; capacity: Measure; steps: readonly UseStep[] }>;

export type Share = Measure & Readonly<{ resource: string }>;

export type BookingSummary = Readonly<{
  namespace: string;
  name: string;
  phase: Extract<Phase, "Booked" | "Active">;
  resources: readonly Share[];
  /** Those that have not closed yet. */
  windows: readonly Window[];
  /** The controller has yet to make this booking. */
  predicted?: true;
}>;

/** A Reservation that does not have what it asks for. After a refused edit it is a booking too. */
export type RefusalSummary = Readonly<{
  namespace: string;
  name: string;
  pool: string;
  reason: string;
  message: string;
}>;

/** One resource that a team's share limits. A limit that the share does not set is absent. */
export type ShareUse = Readonly<{
  resource: string;
  now: Measure;
  /** The most that is booked at one time, from now on. */
  peak: Measure;
  peakLimit?: Measure;
  /** The highest over any stretch of the window that is not wholly past, rounded up. */
  average?: Measure;
  averageLimit?: Measure;
}>;

export type TeamSummary = Readonly<{
  /** They count together. */
  namespaces: readonly string[];
  /** Of the averages, such as `7d`. */
  window?: string;
  resources: readonly ShareUse[];
}>;

export type PoolOverview = Readonly<{
  name: string;
  /** What is wrong with its spec. Then it has no resources to show. */
  problem?: string;
  /** Where its bookings exceed what it has. */
  overcommitted?: string;
  resources: readonly ResourceUse[];
  maintenance: readonly Readonly<Window & { resources: readonly Share[] }>[];
  /** In order of their next windows. */
  bookings: readonly BookingSummary[];
  /** Only a pool with shares has these. */
  teams?: readonly TeamSummary[];
  /** As the controller last saw them. */
  unguardedPods?: UnguardedPods;
}>;

export type Overview = Readonly<{
  now: string;
  pools: readonly PoolOverview[];
  /** Oldest first, which is the order in which they are tried again. */
  refused: readonly RefusalSummary[];
}>;
