import { type ApiError, hasReason, type KubeObject } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { someOf } from "../../conventions/text.js";
import { callsAbout } from "../journal.js";
import type { ReportedConflict } from "../merge/forecast.js";
import type { Leftover } from "../merge/leftovers.js";
import { isSameState } from "../merge/state.js";
import { annotationOf, REPLACE } from "../objects/annotations.js";
import { LEFT_ALONE } from "../objects/foreign-secrets.js";
import { keepMark } from "../objects/marks.js";
import { type Item, placeOf, runsToCompletion } from "../objects/member.js";
import type { Conflict, Verdict } from "../report.js";
import { reasonToSpareHook } from "../traits/sparing.js";
import { traitsOf } from "../traits/traits.js";
import { immutableFields, isImmutableChange } from "../walk/explain.js";
import { withMembership } from "./membership.js";
import { beginDeletion, create, createOnceGone, trySuccessor, update } from "./requests.js";
import type { Converged, Step } from "./step.js";

/** How often an object may change under our hands before we give up. */
const MAX_ATTEMPTS = 8;
const MAX_NAMED_LEFTOVERS = 5;

/**
 * Brings one object in line with its manifest. A plan reaches its verdict here too. Where it cannot
 * send the request that an apply would, `step.mode` has it send the nearest dry run instead.
 */
export async function converge(step: Step, known: KubeObject | undefined): Promise<Converged> {
  const { item, resource, policy, context } = step;
  let live = known;
  let reported: ReportedConflict[] = [];
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(step, live, reported);
    } catch (error) {
      if (!hasReason(error, "Conflict") || attempts === MAX_ATTEMPTS) throw error;
      const fresh = await context.cluster.get(resource, item.ref, callsAbout(item, context));
      // If nothing has changed, the target has seen a conflict that our own merge did not.
      reported =
        live && fresh && isSameState(live, fresh, policy.fieldManager) ? conflictsIn(error) : [];
      live = fresh;
    }
  }
}

function conflictsIn({ causes }: ApiError): ReportedConflict[] {
  return causes.flatMap(({ field: path, message = "" }) => {
    const manager = /^conflict with "(.*?)"/.exec(message)?.[1];
    return path && manager !== undefined ? { path, manager } : [];
  });
}

async function attempt(
  step: Step,
  live: KubeObject | undefined,
  reported: ReportedConflict[],
): Promise<Converged> {
  const { item } = step;
  if (item.lacksValues) return leaveAlone(step, live);
  if (!live || live.metadata.deletionTimestamp) {
    const { config } = desired(step, undefined);
    if (!live) {
      return { verdict: { outcome: "created" }, config, after: await create(step, config) };
    }
    const verdict = { outcome: "created", message: "after its deletion has finished" } as const;
    return { verdict, config, after: await createOnceGone(step, live, config) };
  }
  const { config, conflicts: rivals } = desired(step, live);
  const untouched = { config, before: live, after: live };
  if (item.isCreateOnly) {
    warnOfUnstoredKeepMark(step, live);
    return { ...untouched, verdict: { outcome: "unchanged", message: "it is create-only" } };
  }
  if (rivals.some(({ resolution }) => resolution === "yield")) {
    return { ...untouched, verdict: judged("unchanged", rivals, item) };
  }
  const isOurs = rivals.every(({ resolution }) => resolution === "force");
  const renewed = item.hook && isOurs ? await renewHook(step, live) : undefined;
  return renewed ?? change(step, live, { config, rivals, reported });
}

function leaveAlone({ item, context }: Step, live: KubeObject | undefined): Converged {
  if (live) context.journal.conceal([live]);
  const fate = live ? "is not rolled back" : "is not there, and must be created by other means";
  context.journal.warn(
    `${item.title} ${fate}: no revision has the values of a Secret of another namespace`,
  );
  return {
    verdict: { outcome: live ? "kept" : "skipped", message: LEFT_ALONE },
    config: item.object,
  };
}

type Change = Readonly<{ config: KubeObject; rivals: Conflict[]; reported: ReportedConflict[] }>;

async function change(
  step: Step,
  live: KubeObject,
  { config: wanted, rivals, reported }: Change,
): Promise<Converged> {
  const { item, resource, policy, context } = step;
  const { fieldManager: manager, adopt: adopts, onConflict, repairs = false } = policy;
  const rules = { manager, adopts, onConflict, repairs, yields: item.yields, reported };
  const forecast = await context.merger.forecast(resource, { config: wanted, live }, rules);
  const conflicts = [...rivals, ...forecast.conflicts];
  const config: KubeObject = forecast.config ? JSON.parse(forecast.config) : wanted;
  const result = { config, before: live };
  if (conflicts.some(({ resolution }) => resolution === "fail")) {
    return { ...result, verdict: judged("conflict", conflicts, item) };
  }
  for (const leftover of forecast.leftovers) context.journal.warn(describeLeftover(item, leftover));
  if (forecast.isUnchanged) {
    return { ...result, verdict: judged("unchanged", conflicts, item), after: live };
  }

  try {
    const force = conflicts.some(({ resolution }) => resolution === "force");
    const sent = policy.attendants.get(item.type)?.sent?.(config, live) ?? config;
    const after = await update(step, live, { config: sent, force, adopted: forecast.adopted });
    const isSame = after && isSameState(live, after, manager);
    return { ...result, verdict: judged(isSame ? "unchanged" : "changed", conflicts, item), after };
  } catch (error) {
    if (!isImmutableChange(error) || annotationOf(config, REPLACE) !== "true") throw error;
    const successor = desired(step, undefined).config;
    await trySuccessor(step, successor);
    if (step.mode === "write") await beginDeletion(step, live);
    const verdict: Verdict = {
      outcome: "changed",
      replaced: true,
      message: `${immutableFields(error)} is immutable`,
    };
    return { ...result, verdict, after: await createOnceGone(step, live, successor) };
  }
}

/**
 * Puts a new hook in the place of the last run's. Undefined if it is to be applied in place instead.
 * A Job or Pod never is, whatever its policy: the old one's status would pass for this run's.
 */
async function renewHook(step: Step, live: KubeObject): Promise<Converged | undefined> {
  const { item, policy } = step;
  const mustRunAgain = runsToCompletion(item);
  if (!mustRunAgain && !item.hook?.deletePolicies.has("before-creation")) return undefined;
  const obstacle =
    reasonToSpareHook(item, live, policy.deleteData) ??
    (await beginDeletion(step, live).catch((error) => {
      if (!hasReason(error, "Forbidden")) throw error;
      return error.message;
    }));
  if (obstacle && mustRunAgain) {
    throw new SlipwayError(
      "HOOK_IN_THE_WAY",
      `it cannot run until the earlier one is deleted, and ${obstacle}`,
    );
  }
  if (obstacle) return undefined;
  const { config } = desired(step, undefined);
  if (step.mode !== "write") await trySuccessor(step, config);
  const loss = traitsOf(item.type).holdsData && {
    message: "the earlier one is deleted first, with its data",
  };
  return {
    verdict: { outcome: "created", ...loss },
    config,
    after: await createOnceGone(step, live, config),
  };
}

function desired({ item, policy }: Step, live: KubeObject | undefined) {
  const { config, conflicts } = withMembership(item, live, policy);
  return {
    config: policy.attendants.get(item.type)?.desired?.(item, config, live) ?? config,
    conflicts,
  };
}

function judged(outcome: Verdict["outcome"], conflicts: Conflict[], { manifest }: Item): Verdict {
  if (conflicts.length === 0) return { outcome };
  const place = outcome === "conflict" && { file: manifest.file, line: manifest.line };
  return { outcome, conflicts, ...place };
}

/** A prune and `delete --name` go by the live object, which a create-only manifest never reaches. */
function warnOfUnstoredKeepMark({ item, context }: Step, live: KubeObject): void {
  const mark = keepMark(item.object);
  if (!mark || keepMark(live)) return;
  const fact = `${item.title} is create-only, so its ${mark} is not stored and will not keep it`;
  context.journal.warn(`${placeOf(item)}: ${fact}. Add it to the live object with kubectl`);
}

function describeLeftover(item: Item, { owner, paths }: Leftover): string {
  const fields = someOf(paths, MAX_NAMED_LEFTOVERS);
  const fact = `${item.title} keeps what its manifest no longer has, since ${owner} owns it: ${fields}`;
  return `${placeOf(item)}: ${fact}. To remove it, add --adopt ${owner}`;
}
