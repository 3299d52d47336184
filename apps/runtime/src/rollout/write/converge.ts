import { type ApiError, hasReason } from "../../cluster/api-error.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { KubeObject, ManagedFieldsEntry } from "../../cluster/object.js";
import type { Resource } from "../../cluster/resource.js";
import { callsAbout } from "../journal.js";
import type { Refusal } from "../merge/forecast.js";
import { isSameState } from "../merge/state.js";
import { annotationOf, REPLACE } from "../objects/annotations.js";
import { type Item, JOB } from "../objects/member.js";
import type { Conflict, Verdict } from "../report.js";
import type { Run } from "../run.js";
import { handOver, withSuspension } from "../traits/reserved-jobs.js";
import { untilGone } from "../wait/until-gone.js";
import { immutableFields, isImmutableChange } from "../walk/explain.js";
import { claim } from "./membership.js";

/** How often an object may change under our hands before we give up. */
const MAX_ATTEMPTS = 8;

export type Step = Readonly<{
  item: Item;
  resource: Resource;
  run: Run;
  /** The run's own, or a scratch cluster. */
  cluster: Cluster;
  /** A rehearsal is a dry run on a scratch cluster, where adopting fields first does no harm. */
  mode: "write" | "dry-run" | "rehearse";
  isReserved: boolean;
  /** Takes back the fields that kubectl has changed. */
  repairs?: boolean;
}>;

export type Converged = Readonly<{
  verdict: Verdict;
  /** What was applied, or would have been. */
  config: KubeObject;
  before?: KubeObject;
  /** The object as the cluster has it now, or said that it would. */
  after?: KubeObject;
}>;

/** Brings one object in line with its manifest. Plans take this same path, so they cannot differ. */
export async function converge(step: Step, known: KubeObject | undefined): Promise<Converged> {
  const { item, resource, cluster, run } = step;
  let live = known;
  let refused: Refusal[] = [];
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(step, live, refused);
    } catch (error) {
      if (!hasReason(error, "Conflict") || attempts === MAX_ATTEMPTS) throw error;
      const fresh = await cluster.get(resource, item.ref, callsAbout(item, run));
      // If nothing has changed, the target has seen a conflict that our own merge did not.
      refused = live && fresh && isSameState(live, fresh, run.manager) ? refusalsIn(error) : [];
      live = fresh;
    }
  }
}

function refusalsIn({ causes }: ApiError): Refusal[] {
  return causes.flatMap(({ field: path, message = "" }) => {
    const manager = /^conflict with "(.*?)"/.exec(message)?.[1];
    return path && manager !== undefined ? { path, manager } : [];
  });
}

async function attempt(step: Step, live: KubeObject | undefined, refused: Refusal[]) {
  const { item, resource, run } = step;
  if (live?.metadata.deletionTimestamp) {
    if (step.mode === "write") await untilGone(item, resource, live, run);
    const verdict = { outcome: "created", message: "after its deletion has finished" } as const;
    return { ...(await recreate(step)), verdict };
  }
  const { config, conflicts: rivals } = desired(step, live);
  if (!live) return create(step, config);
  if (rivals.some(({ resolution }) => resolution === "yield")) {
    return { verdict: judged("unchanged", rivals, item), config, before: live, after: live };
  }

  const texts = { config: JSON.stringify(config), live: JSON.stringify(live) };
  const policy = run.options.onConflict ?? "fail";
  const schema = await run.schemas.of(resource);
  const how = { manager: run.manager, policy, repairs: step.repairs ?? false, refused };
  const forecast = await run.tasks("forecast", { ...texts, ...how, schema }, texts.live.length);
  const conflicts = [...rivals, ...forecast.conflicts];
  const applied = forecast.config ? JSON.parse(forecast.config) : config;
  const result = { config: applied, before: live };
  if (conflicts.some(({ resolution }) => resolution === "fail")) {
    return { ...result, verdict: judged("conflict", conflicts, item) };
  }
  if (forecast.isUnchanged) {
    return { ...result, verdict: judged("unchanged", conflicts, item), after: live };
  }

  try {
    const force = conflicts.some(({ resolution }) => resolution === "force");
    const after = await update(step, live, applied, force, forecast.adopted);
    const isSame = after && isSameState(live, after, run.manager);
    return { ...result, verdict: judged(isSame ? "unchanged" : "changed", conflicts, item), after };
  } catch (error) {
    if (!isImmutableChange(error) || annotationOf(config, REPLACE) !== "true") throw error;
    const message = `${immutableFields(error)} is immutable`;
    const verdict: Verdict = { outcome: "changed", replaced: true, message };
    return { ...result, verdict, after: await replace(step, live) };
  }
}

function desired({ item, run, isReserved }: Step, live: KubeObject | undefined) {
  const { config, conflicts } = claim(item, live, run);
  if (item.type !== JOB) return { config, conflicts };
  return { config: withSuspension(config, live, { isReserved, manager: run.manager }), conflicts };
}

function judged(outcome: Verdict["outcome"], conflicts: Conflict[], { manifest }: Item): Verdict {
  if (conflicts.length === 0) return { outcome };
  const place = outcome === "conflict" && { file: manifest.file, line: manifest.line };
  return { outcome, conflicts, ...place };
}

function writeOptions({ item, run, mode }: Step) {
  return { ...callsAbout(item, run), fieldManager: run.manager, dryRun: mode !== "write" };
}

async function create(step: Step, config: KubeObject): Promise<Converged> {
  const after = await step.cluster.apply(step.resource, config, writeOptions(step));
  return { verdict: { outcome: "created" }, config, after };
}

/** A dry run would meet the old object, so none is made. */
async function recreate(step: Step): Promise<Omit<Converged, "verdict">> {
  const { config } = desired(step, undefined);
  return step.mode === "write" ? create(step, config) : { config };
}

/** Undefined if a dry run cannot show the result, since the adoption before it was not stored. */
async function update(
  step: Step,
  live: KubeObject,
  config: KubeObject,
  force: boolean,
  adopted: ManagedFieldsEntry[] | undefined,
): Promise<KubeObject | undefined> {
  const { item, resource, cluster, mode } = step;
  const options = writeOptions(step);
  const applied = item.type === JOB ? handOver(config, live) : config;
  if (adopted && mode === "dry-run") {
    await cluster.apply(resource, applied, { ...options, force: true });
    return undefined;
  }
  let { resourceVersion = "" } = live.metadata;
  if (adopted) {
    // An empty list would leave the managed fields as they are.
    const managedFields = adopted.length > 0 ? adopted : [{}];
    const patch = {
      type: "merge",
      body: { metadata: { resourceVersion, managedFields } },
    } as const;
    const stored = await cluster.patch(resource, item.ref, patch, { ...options, dryRun: false });
    resourceVersion = stored.metadata.resourceVersion ?? "";
  }
  if (!force) return cluster.apply(resource, applied, options);
  // Only the conflicts that were seen, and will be reported, may be forced.
  const conditional = { ...applied, metadata: { ...applied.metadata, resourceVersion } };
  return cluster.apply(resource, conditional, { ...options, force });
}

async function replace(step: Step, live: KubeObject): Promise<KubeObject | undefined> {
  const { item, resource, cluster, run } = step;
  // Nothing is deleted unless its successor is fit to be stored, but for the name and addresses.
  const trial = { ...writeOptions(step), dryRun: true };
  await cluster.create(resource, desired(step, undefined).config, trial).catch((error) => {
    const isTaken = hasReason(error, "Invalid") && /already allocated/.test(error.message);
    if (!isTaken && !hasReason(error, "AlreadyExists")) throw error;
  });
  if (step.mode !== "write") return undefined;
  const preconditions = { uid: live.metadata.uid };
  await cluster
    .delete(resource, item.ref, { ...callsAbout(item, run), preconditions })
    .catch((error) => {
      if (!hasReason(error, "NotFound")) throw error;
    });
  await untilGone(item, resource, live, run);
  return (await recreate(step)).after;
}
