// A plan, as plain data with the values of Secrets masked.
import type { JsonValue } from "@slipway/core";
import type { EdgeReason } from "../objects/edge.js";
import type { ObjectResult } from "../report.js";

export type Change = Readonly<{
  /** As Kubernetes prints it: `.spec.containers[name="web"].image`. */
  path: string;
  change: "added" | "modified" | "removed";
  before?: JsonValue;
  after?: JsonValue;
  /** The items of a list change places. `before` and `after` then hold only their keys. */
  reordered?: true;
  /** The managers that own the field, or anything in it, today. */
  owners: readonly string[];
}>;

/** A field whose managers change. */
export type Handover = Readonly<{ path: string; from: readonly string[]; to: readonly string[] }>;

export type Difference = Readonly<{
  /** For a new object, each top-level field of its manifest. */
  changes: readonly Change[];
  handovers: readonly Handover[];
}>;

export type PlannedObject = ObjectResult &
  Difference &
  Readonly<{
    /** The target could not be asked, so its webhooks, policies and quotas have had no say. */
    predicted?: true;
    notes: readonly string[];
  }>;

/** `dependent` and `prerequisite` are ids. */
export type PlanEdge = Readonly<{
  dependent: string;
  prerequisite: string;
  until: "applied" | "ready";
  reason: EdgeReason;
}>;

export type Plan = Readonly<{
  /** In an order in which they could be applied, followed by what would be pruned. */
  objects: readonly PlannedObject[];
  order: Readonly<{
    /** Ascending. Each waits until the one before it is ready. Pruned objects are in none. */
    groups: readonly Readonly<{ group: number; ids: readonly string[] }>[];
    edges: readonly PlanEdge[];
  }>;
  fieldManager: string;
  warnings: readonly string[];
  /** Why planning stopped short, if it did. */
  error?: string;
}>;
