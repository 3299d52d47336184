import { applyRollout } from "../../rollout/apply.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { withTarget } from "../target.js";
import { note } from "../terminal.js";
import { type RolloutFlags, readInput, rolloutOptions } from "./flags.js";
import { Reporter } from "./output/reporter.js";

type ApplyFlags = RolloutFlags &
  Readonly<{ watch?: boolean; rollbackOnFailure?: boolean; wait: boolean }>;

export async function apply(flags: ApplyFlags): Promise<number> {
  const { name, rollbackOnFailure } = flags;
  if (rollbackOnFailure && !name) {
    throw new UsageError("--rollback-on-failure needs --name, under which revisions are kept.");
  }
  const signal = interruptSignal();
  const manifests = await readInput(flags, signal);
  return withTarget(flags, "write", async (target) => {
    const reporter = new Reporter(flags.output);
    const { onProgress } = reporter;
    const wait = flags.wait ? "all" : "prerequisites";
    const options = { ...rolloutOptions(flags, target, signal), wait, onProgress } as const;
    if (rollbackOnFailure && name) {
      const { applyOrRollBack } = await import("./rollback.js");
      return applyOrRollBack(manifests, { ...options, name }, reporter);
    }
    if (!flags.watch) return reporter.conclude(await applyRollout(manifests, options));

    const { watchRollout } = await import("../../rollout/repair/watch.js");
    await watchRollout(manifests, {
      ...options,
      signal,
      onPass: (report) => reporter.conclude(report, { indent: 0 }),
      onWatching: () => note("Watching for drift. Press Ctrl-C to stop."),
    });
    reporter.stop();
    return EXIT.done;
  });
}
