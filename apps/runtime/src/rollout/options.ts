import type { Clock } from "@slipway/core";
import type { Cluster } from "../cluster/cluster.js";
import type { Pool } from "../pool/pool.js";
import type { ConflictPolicy, Progress } from "./report.js";

export type RolloutOptions = Readonly<{
  cluster: Cluster;
  pool: Pool;
  /** For objects that name none. Default: `default`. */
  namespace?: string;
  /** Keeps a record under this name, so that objects can later be pruned or deleted. */
  name?: string;
  /** Default: `namespace`. */
  recordNamespace?: string;
  /** Deletes what the record lists and the input no longer has. */
  prune?: boolean;
  /** Lets Namespaces, CRDs, volumes and claims be deleted too. */
  deleteData?: boolean;
  /** Default: `fail`. */
  onConflict?: ConflictPolicy;
  /** Default: `slipway`. */
  fieldManager?: string;
  /** Whose readiness is waited for. Default: `all`. A CRD is always waited for until established. */
  wait?: "all" | "prerequisites" | "none";
  /** For the whole run. Default: five minutes. */
  timeoutMs?: number;
  /** Stops the run, which then reports what it has done. */
  signal?: AbortSignal;
  clock?: Clock;
  onProgress?: (progress: Progress) => void;
}>;
