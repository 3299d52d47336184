import { deleteManifests, deleteRollout } from "../../rollout/delete.js";
import { UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { withTarget } from "../target.js";
import { note } from "../terminal.js";
import { type RolloutFlags, readInput, rolloutOptions } from "./flags.js";
import { Reporter } from "./output/reporter.js";

export async function remove(
  flags: RolloutFlags & Readonly<{ dryRun?: boolean }>,
): Promise<number> {
  const { name, filename, dryRun } = flags;
  if (!name && !filename) throw new UsageError("Say what to delete, with --name or -f.");
  const signal = interruptSignal();
  const manifests = filename ? await readInput(flags, signal) : [];
  return withTarget(flags, dryRun ? "read" : "write", async (target) => {
    const reporter = new Reporter(flags.output);
    const options = {
      ...rolloutOptions(flags, target, signal),
      dryRun,
      onProgress: reporter.onProgress,
    };
    const deletion = name
      ? deleteRollout({ ...options, name })
      : deleteManifests(manifests, options);
    const code = reporter.conclude({ ...(await deletion), ...(dryRun && { dryRun }) });
    if (dryRun) note("This was a dry run: nothing was deleted, and no hook ran.");
    return code;
  });
}
