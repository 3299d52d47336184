import { SlipwayError } from "@slipway/core";
import type { Manifest } from "../manifests/manifest.js";
import { deciderOf } from "./intent/intent.js";
import type { RolloutOptions } from "./options.js";
import { runPipeline } from "./pipeline/pipeline.js";
import { isFailure, type Report, succeeded, titleOf } from "./report.js";
import { withRun } from "./run.js";
import { writer } from "./write/writer.js";

/**
 * Applies manifests in dependency order with their hooks, waits for them, and prunes if asked to. It rejects only
 * before any object has a result: with a `ManifestError`, or if the target cannot be used.
 */
export function applyRollout(
  manifests: readonly Manifest[],
  options: RolloutOptions,
): Promise<Report> {
  return withRun(options, async (run) => {
    await runPipeline({ decide: await deciderOf(manifests, run), executor: writer }, run);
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
