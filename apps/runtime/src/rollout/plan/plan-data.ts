// A plan, as plain data with the values of Secrets masked.
import type { Difference } from "../merge/compare.js";
import type { EdgeReason } from "../objects/edge.js";
import type { ObjectResult, Outcome } from "../report.js";

export type { Change, Handover } from "../merge/compare.js";

export type PlannedObject = ObjectResult &
  Difference &
  Readonly<{
    /** The target could not be asked, so its webhooks, policies and quotas have had no say. */
    predicted?: true;
    /** Of one that is blocked: what it would come to if nothing failed. Its `changes` are for then. */
    intended?: Outcome;
    /** It is accepted, yet its notes or message say that something would go wrong or be lost. */
    atRisk?: true;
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
  /** In an order in which they could be applied and pruned. Hooks that do not run come last. */
  objects: readonly PlannedObject[];
  /** What the prune would do if nothing failed. Each is `blocked`. Absent if nothing stops it. */
  unpruned?: readonly PlannedObject[];
  order: Readonly<{
    /** Ascending. Each waits until the one before it is ready. Hooks and pruned objects are in none. */
    groups: readonly Readonly<{ group: number; ids: readonly string[] }>[];
    edges: readonly PlanEdge[];
  }>;
  /** Present if the plan was rehearsed. What that could not judge is among the warnings too. */
  rehearsal?: Readonly<{ unchecked: readonly string[] }>;
  fieldManager: string;
  warnings: readonly string[];
  /** Why planning stopped short, if it did. */
  error?: string;
}>;

/** All that a reviewer must see: a deletion that a failure holds up will follow its repair. */
export function reviewedObjects({ objects, unpruned = [] }: Plan): PlannedObject[] {
  return [...objects, ...unpruned];
}

/** Tells a hook from its namesakes: it may run in two phases, and an ordinary object may share its id. */
export function keyOfResult({ id, hook }: Pick<ObjectResult, "id" | "hook">): string {
  return hook === undefined ? id : `${id}\n${hook}`;
}

/** Gives the heading under which each object of the plan is shown. */
export function headingsOf({ order }: Plan): (object: PlannedObject) => string {
  const applied = new Set(order.groups.flatMap(({ ids }) => ids));
  return ({ id, group, hook, outcome }) => {
    if (hook === undefined) return applied.has(id) ? `Group ${group}` : "Pruned";
    if (outcome === "skipped") return "Hooks that do not run";
    return hook === "Sync" ? `Group ${group}` : `Hooks: ${hook}`;
  };
}
