import { SlipwayError } from "@slipway/core";
import type { KubeObject } from "../cluster/object.js";
import type { Manifest } from "../manifests/manifest.js";
import { prepareRollout } from "./input/rollout.js";
import type { Item } from "./objects/member.js";
import type { RolloutOptions } from "./options.js";
import { RolloutRecord } from "./record/record.js";
import { prune } from "./removal/prune.js";
import { isFailure, type Report, succeeded, titleOf } from "./report.js";
import { withRun } from "./run.js";
import { applyPass } from "./write/apply-pass.js";

/**
 * Applies manifests in dependency order, waits for them, and prunes if asked to. It rejects only
 * before any object has a result: with a `ManifestError`, or if the target cannot be used.
 */
export function applyRollout(
  manifests: readonly Manifest[],
  options: RolloutOptions,
): Promise<Report> {
  return withRun(options, async (run) => {
    const rollout = await prepareRollout(manifests, run);
    const record = await RolloutRecord.read(run, rollout.items);
    const uids = new Set<string | undefined>();
    const onApplied = (_: Item, { metadata }: KubeObject) => uids.add(metadata.uid);
    await applyPass({ rollout, graph: rollout.graph, record, onApplied }, run);
    if (record) await prune(record, { items: rollout.items, uids }, run);
  });
}

/** The same, for callers with no use for a report: rejects with `ROLLOUT_FAILED` if anything failed. */
export async function applyOrThrow(
  manifests: readonly Manifest[],
  options: RolloutOptions,
): Promise<void> {
  const report = await applyRollout(manifests, options);
  if (succeeded(report)) return;
  const lines = report.objects.filter(isFailure).map((result) => {
    const { file, line, message, conflicts = [] } = result;
    const why = message ?? conflicts.map(({ path, owner }) => `${owner} owns ${path}`).join("; ");
    return `${file ? `${file}:${line}: ` : ""}${titleOf(result)}: ${why}`;
  });
  throw new SlipwayError("ROLLOUT_FAILED", [...lines, report.error ?? ""].join("\n").trim());
}
