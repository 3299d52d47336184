import type { Manifest } from "../../manifests/manifest.js";
import { readManifests } from "../../manifests/read-manifests.js";
import { planFromBase } from "../../rollout/plan/offline/from-base.js";
import { planFromExport } from "../../rollout/plan/offline/from-export.js";
import { planRollout } from "../../rollout/plan/plan.js";
import type { Plan } from "../../rollout/plan/plan-data.js";
import type { RehearsalCluster, ScratchCluster } from "../../rollout/plan/scratch-cluster.js";
import { type Progress, succeeded, titleOf } from "../../rollout/report.js";
import { commandPool } from "../command-pool.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { withTarget } from "../target.js";
import { colorsFor, complain, note, print, printJson, warn } from "../terminal.js";
import {
  checkFormat,
  type ReviewFlags,
  type RolloutFlags,
  readInput,
  rolloutOptions,
} from "./flags.js";
import { formatSummary } from "./output/plan-summary.js";
import { formatPlan } from "./output/plan-text.js";

type PlanFlags = RolloutFlags & ReviewFlags & Readonly<{ live?: string; base?: string[] }>;

type Planned = Readonly<{ result: Plan; target: string }>;

export async function plan(flags: PlanFlags): Promise<number> {
  const offline = offlineTarget(flags);
  if (offline?.paths.includes("-") && flags.filename?.includes("-")) {
    throw new UsageError(`Only one of -f and ${offline.flag} can read stdin.`);
  }
  checkFormat(flags);
  const signal = interruptSignal();
  return present(await makePlan(await readInput(flags, signal), flags, signal), flags);
}

/** Prints a plan, and gives its exit code. */
export async function present(planned: Planned, flags: PlanFlags): Promise<number> {
  await show(planned, flags);
  const { result } = planned;
  if (result.error) complain(result.error);

  if (!succeeded(result)) return EXIT.failed;
  const hasChanges = result.objects.some(
    ({ outcome }) => !["unchanged", "kept", "skipped"].includes(outcome),
  );
  return flags.exitCode && hasChanges ? EXIT.changes : EXIT.done;
}

async function show({ result, target }: Planned, { output, summary }: PlanFlags): Promise<void> {
  if (output === "json") {
    printJson(result);
  } else if (output === "html") {
    const { planPage } = await import("../../report/plan-page.js");
    print(planPage(result, { target }));
  } else if (output === "markdown") {
    const { formatComment } = await import("./output/plan-markdown.js");
    print(formatComment(result, { target, hasDiffs: !summary }));
  } else {
    print((summary ? formatSummary : formatPlan)(result, colorsFor(process.stdout)));
  }
}

/** The files that stand in for a cluster, if any do. */
function offlineTarget({ live, base }: PlanFlags) {
  if (base) return { flag: "--base", noun: "base", paths: base, plan: planFromBase };
  if (live === undefined) return undefined;
  return { flag: "--live", noun: "export", paths: [live], plan: planFromExport };
}

/** What a plan needs beyond the options of an apply. */
export async function planningAids(manifests: readonly Manifest[], flags: PlanFlags) {
  async function openScratch(): Promise<ScratchCluster> {
    const scratch = await import("../../control-plane/scratch.js");
    return scratch.openScratch(commandPool(flags));
  }
  async function openRehearsal(): Promise<RehearsalCluster> {
    const rehearsal = await import("../../control-plane/rehearsal.js");
    return rehearsal.openRehearsal(commandPool(flags));
  }
  const booksCapacity = manifests.some(({ object }) =>
    object.apiVersion.startsWith("slipway.dev/"),
  );
  const notes = booksCapacity ? await import("../capacity/plan-notes.js") : undefined;
  const annotator = notes?.bookingNotes(commandPool(flags));
  const rehearsal = flags.rehearse ? { open: openRehearsal } : undefined;
  return { openScratch, onProgress, annotator, rehearsal };
}

async function makePlan(
  manifests: Manifest[],
  flags: PlanFlags,
  signal: AbortSignal,
): Promise<Planned> {
  const planning = await planningAids(manifests, flags);
  const offline = offlineTarget(flags);
  if (!offline) {
    return withTarget(flags, "read", async (target) => {
      const options = { ...rolloutOptions(flags, target, signal), ...planning };
      return { result: await planRollout(manifests, options), target: target.description };
    });
  }

  const given = await readManifests(offline.paths, { signal, onWarning: warn, mayBeEmpty: true });
  const target = `the ${offline.noun} in ${offline.paths.join(", ")}`;
  note(`Target: ${target}. No cluster is asked.`);
  const scratch = await planning.openScratch();
  try {
    const options = rolloutOptions(
      flags,
      { cluster: scratch.cluster, namespace: "default" },
      signal,
    );
    const result = await offline.plan(manifests, given, scratch, { ...options, ...planning });
    return { result, target };
  } finally {
    await scratch.close();
  }
}

function onProgress(progress: Progress): void {
  if (progress.type === "warning") warn(progress.text);
  if (progress.type === "waiting") note(`Waiting for ${titleOf(progress.object)}: ${progress.why}`);
}
