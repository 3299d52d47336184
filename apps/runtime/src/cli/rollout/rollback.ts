import type { Manifest } from "../../manifests/manifest.js";
import { applyRollout } from "../../rollout/apply.js";
import type { NamedOptions } from "../../rollout/history/past.js";
import { attemptRollout, prepareRollback, type Rollback } from "../../rollout/history/rollback.js";
import { planRollout } from "../../rollout/plan/plan.js";
import { succeeded } from "../../rollout/report.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { type Target, withTarget } from "../target.js";
import { complain, note, printJson } from "../terminal.js";
import { checkFormat, type NamedFlags, type ReviewFlags, rolloutOptions } from "./flags.js";
import { Reporter } from "./output/reporter.js";
import { tellAloud } from "./output/tell.js";

type RollbackFlags = NamedFlags &
  ReviewFlags &
  Readonly<{ to?: number; wait: boolean; dryRun?: boolean }>;

export async function rollback(flags: RollbackFlags): Promise<number> {
  const { name, to, dryRun, exitCode, rehearse, summary, output = "json" } = flags;
  if (!dryRun && (exitCode || rehearse || summary || output !== "json")) {
    throw new UsageError(
      "--exit-code, --rehearse, --summary, -o html and -o markdown are for a plan. Add --dry-run.",
    );
  }
  checkFormat(flags);
  const signal = interruptSignal();
  return withTarget(flags, dryRun ? "read" : "write", async (target) => {
    const wait = flags.wait ? "all" : "prerequisites";
    const options = { ...rolloutOptions(flags, target, signal), name, to, wait } as const;
    const prepared = await prepareRollback({ ...options, onProgress: tellAloud });
    return dryRun ? foresee(prepared, flags, target) : perform(prepared, flags);
  });
}

async function foresee({ to, manifests, options }: Rollback, flags: RollbackFlags, target: Target) {
  const { planningAids, present } = await import("./plan.js");
  note(`This is the plan of a rollback to revision ${to}. Nothing is changed.`);
  const aids = await planningAids(manifests, flags);
  const result = { to, ...(await planRollout(manifests, { ...options, ...aids })) };
  // A page or a comment is read without the note.
  return present({ result, target: `${target.description}, going back to revision ${to}` }, flags);
}

async function perform({ to, manifests, options }: Rollback, { output }: RollbackFlags) {
  const reporter = new Reporter(output);
  note(`Rolling back to revision ${to}.`);
  const report = {
    to,
    ...(await applyRollout(manifests, { ...options, onProgress: reporter.onProgress })),
  };
  const code = reporter.conclude(report, { retry: "" });
  // By default, another rollback counts from the revision that this one has made, and so may undo it.
  if (code !== EXIT.done) note(`To try again, run it with --to ${to}.`);
  return code;
}

/** `apply --rollback-on-failure`. Its JSON is one document, with the second report under `rollback`. */
export async function applyOrRollBack(
  manifests: readonly Manifest[],
  options: NamedOptions,
  reporter: Reporter,
): Promise<number> {
  const { report, rollBack } = await attemptRollout(manifests, options);
  if (!rollBack) {
    const code = reporter.conclude(report);
    if (code !== EXIT.done) {
      note("Nothing is rolled back, since the run wrote nothing or was stopped.");
    }
    return code;
  }
  reporter.sumUp(report, "");
  const rollback = await rollBack();
  if (rollback.objects.length > 0) reporter.sumUp(rollback, "");
  if (reporter.isJson) printJson({ ...report, rollback });
  if (succeeded(rollback)) {
    complain(`The apply failed, and has been rolled back to revision ${rollback.to}.`);
  } else if (rollback.objects.length === 0) {
    complain(`The apply failed, and is not rolled back. ${rollback.error}`);
  } else complain(`The apply failed, and so did the rollback to revision ${rollback.to}.`);
  return EXIT.failed;
}
