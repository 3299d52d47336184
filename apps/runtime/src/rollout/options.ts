import { type Cluster, keyOf } from "@slipway/client";
import { type Clock, systemClock } from "@slipway/core";
import type { Pool } from "../pool/pool.js";
import type { ExtraAnnotation } from "./input/annotate.js";
import type { RecordContent } from "./record/state.js";
import type { ConflictPolicy, Progress } from "./report.js";

/** What makes a run a rollback. Its manifests are those of a stored revision. */
type Restoration = Readonly<{
  /** Throws if the record has since changed so that the revision is no longer the right one. */
  confirm(found: RecordContent | undefined): void;
  /** The ids of recorded objects that are not to be pruned. */
  spared?: ReadonlySet<string>;
}>;

export type RolloutOptions = Readonly<{
  cluster: Cluster;
  pool: Pool;
  /** For objects that name none. Default: `default`. */
  namespace?: string;
  /** Creates `namespace` and `recordNamespace` if they are absent. */
  createNamespace?: boolean;
  /** Keeps a record and revisions under this name, so that objects can later be pruned or deleted. */
  name?: string;
  /** Default: `namespace`. */
  recordNamespace?: string;
  /** Stored with the revision. */
  message?: string;
  /** No other process can reach the target, so a lock that is found there is a dead run's. */
  isSoleClient?: boolean;
  /** Deletes what the record lists and the input no longer has. */
  prune?: boolean;
  /** Nothing is written if the prune would delete more objects than this. */
  maxDeletes?: number;
  /** Lets the kinds that hold data be deleted too. */
  deleteData?: boolean;
  /** Default: `fail`. */
  onConflict?: ConflictPolicy;
  /** Default: `slipway`. */
  fieldManager?: string;
  /** The managers whose fields become ours. */
  adopt?: readonly string[];
  annotate?: readonly ExtraAnnotation[];
  restoration?: Restoration;
  /** Default: true. */
  hooks?: boolean;
  /** Whose readiness is waited for. Default: `all`. A CRD is always waited for until established. */
  wait?: "all" | "prerequisites" | "none";
  /** For the whole run. Default: five minutes. */
  timeoutMs?: number;
  /** Stops the run, which then reports what it has done. */
  signal?: AbortSignal;
  clock?: Clock;
  onProgress?: (progress: Progress) => void;
}>;

export type Settings = ReturnType<typeof withDefaults>;

export function withDefaults(options: RolloutOptions) {
  const { namespace = "default", recordNamespace = namespace, name } = options;
  return {
    ...options,
    namespace,
    recordNamespace,
    /** What the objects of a named rollout carry in their annotation. */
    stamp: name && keyOf({ namespace: recordNamespace, name }),
    onConflict: options.onConflict ?? "fail",
    fieldManager: options.fieldManager ?? "slipway",
    adopt: options.adopt ?? [],
    hooks: options.hooks ?? true,
    wait: options.wait ?? "all",
    timeoutMs: options.timeoutMs ?? 5 * 60_000,
    clock: options.clock ?? systemClock,
  } as const;
}
