import type { Manifest } from "../../manifests/manifest.js";
import { readManifests } from "../../manifests/read-manifests.js";
import type { RolloutOptions } from "../../rollout/options.js";
import { commandPool } from "../command-pool.js";
import { UsageError } from "../exit.js";
import type { TargetFlags } from "../options.js";
import type { Target } from "../target.js";
import { warn } from "../terminal.js";

const SAME_NAMED = [
  "name",
  "recordNamespace",
  "createNamespace",
  "message",
  "prune",
  "maxDeletes",
  "deleteData",
  "onConflict",
  "fieldManager",
  "adopt",
  "annotate",
  "hooks",
] as const;

export type RolloutFlags = TargetFlags &
  Pick<RolloutOptions, "namespace" | (typeof SAME_NAMED)[number]> &
  Readonly<{
    filename?: string[];
    /** Milliseconds. */
    timeout: number;
    output?: string;
  }>;

export type NamedFlags = RolloutFlags & Readonly<{ name: string }>;

/** What `plan` and `rollback --dry-run` share. */
export type ReviewFlags = Readonly<{ rehearse?: boolean; summary?: boolean; exitCode?: boolean }>;

export function checkFormat({ summary, output }: RolloutFlags & ReviewFlags): void {
  if (summary && (output === "json" || output === "html")) {
    throw new UsageError(`--summary shortens text and markdown. Drop it, or -o ${output}.`);
  }
}

/** All of the input is read before the target is opened, so that bad input leaves no trace. */
export async function readInput(flags: RolloutFlags, signal: AbortSignal): Promise<Manifest[]> {
  if (flags.prune && !flags.name) {
    throw new UsageError("--prune needs --name, which says whose objects may be deleted.");
  }
  // For a large input, workers start while this thread parses.
  const onLoaded = (totalBytes: number) => commandPool(flags).expect(totalBytes, "rollout");
  return readManifests(flags.filename ?? [], { signal, onWarning: warn, onLoaded });
}

export function rolloutOptions(
  flags: RolloutFlags,
  target: Pick<Target, "cluster" | "namespace" | "isSoleClient">,
  signal: AbortSignal,
): RolloutOptions {
  return {
    ...Object.fromEntries(SAME_NAMED.map((key) => [key, flags[key]])),
    cluster: target.cluster,
    pool: commandPool(flags),
    namespace: flags.namespace ?? target.namespace,
    timeoutMs: flags.timeout,
    isSoleClient: target.isSoleClient,
    signal,
  };
}
