// What a rollout tells its caller. All of it is plain data, with the values of Secrets masked.
import type { JsonValue } from "@slipway/core";

export type ObjectRef = Readonly<{
  apiVersion: string;
  kind: string;
  /** "" for cluster-scoped kinds. */
  namespace: string;
  name: string;
}>;

export type Outcome =
  | "created"
  | "changed"
  | "unchanged"
  | "deleted"
  | "kept"
  | "conflict"
  | "failed"
  | "blocked"
  | "skipped";

export type ConflictPolicy = "fail" | "force" | "yield";

/** A field that the manifest would change, and that someone else owns. */
export type Conflict = Readonly<{
  path: string;
  owner: string;
  live?: JsonValue;
  applied?: JsonValue;
  resolution: ConflictPolicy;
}>;

/** What became of one object. */
export type Verdict = Readonly<{
  outcome: Outcome;
  /** Why it failed, is blocked, was skipped, was kept or was replaced. */
  message?: string;
  /** The place in the input that a failure or conflict is about. */
  file?: string;
  line?: number;
  conflicts?: readonly Conflict[];
  /** It was deleted and created, since an immutable field changed. */
  replaced?: true;
  /** It was applied, but the run ended before it was ready. */
  ready?: false;
  /** The last lines that a crashed container wrote. They are the workload's own text. */
  logs?: readonly string[];
}>;

export type ObjectResult = ObjectRef &
  Verdict &
  Readonly<{
    /** `group/Kind/namespace/name`. */
    id: string;
    /** Of a hook: its weight or wave. */
    group: number;
    /** The phase that a hook was due in, such as `pre-upgrade`, or all of its phases if in none. */
    hook?: string;
  }>;

export type Report = Readonly<{
  /** In the order finished. */
  objects: readonly ObjectResult[];
  /** Why the run stopped short, if not because of an object. */
  error?: string;
}>;

export type Progress = Readonly<
  | { type: "begun"; objects: readonly Pick<ObjectResult, "id" | "group" | "hook">[] }
  | { type: "waiting"; id: string; object: ObjectRef; why: string; logs?: readonly string[] }
  | { type: "finished"; result: ObjectResult }
  | { type: "warning" | "note"; text: string }
>;

export function isFailure({ outcome }: Verdict): boolean {
  return outcome === "conflict" || outcome === "failed" || outcome === "blocked";
}

export function succeeded({ objects, error }: Report): boolean {
  return error === undefined && !objects.some(isFailure);
}

/** `Deployment shop/web`. */
export function titleOf({ kind, namespace, name }: Omit<ObjectRef, "apiVersion">): string {
  return namespace === "" ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
}
