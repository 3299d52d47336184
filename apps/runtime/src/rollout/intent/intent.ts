import { keyOf } from "@slipway/client";
import { type Manifest, ManifestError } from "../../manifests/manifest.js";
import { type Agenda, agendaOf, itemsOn, NO_HOOKS } from "../hooks/agenda.js";
import { digestOfHooks } from "../hooks/digest.js";
import { withFreshName } from "../input/generated-names.js";
import { prepareRollout, type Rollout } from "../input/rollout.js";
import { isForeignSecret, LEFT_ALONE } from "../objects/foreign-secrets.js";
import { runsOn } from "../objects/hook.js";
import { type Item, type Member, placeOf } from "../objects/member.js";
import type { Settings } from "../options.js";
import { isRecordable, RecordStore } from "../record/record-store.js";
import type { RecordContent, RolloutState } from "../record/state.js";
import { foreseePrune, type Pruning } from "../removal/prune.js";
import type { RevisionDraft } from "../revisions/revision.js";
import type { Run } from "../run.js";
import { attendantsOf } from "../traits/traits.js";
import type { WritePolicy } from "../write/step.js";
import { adoptRelease } from "./adopt-release.js";
import { draftOf } from "./draft.js";
import { objectionTo } from "./max-deletes.js";
import { anyExists, wouldChange } from "./survey.js";

/** What a run is going to do. It is decided by reading alone. */
export type Intent = Readonly<{
  rollout: Rollout;
  agenda: Agenda;
  policy: WritePolicy;
  /** What the record must say before anything is written. Absent if the rollout has no name. */
  content?: RecordContent;
  /** Absent for a repair, and if the rollout has no name. */
  revision?: RevisionDraft;
  /** Absent if nothing is to be pruned. */
  pruning?: Pruning;
  /** Warnings that are due once the run does begin. */
  notices: readonly string[];
  /** Why an apply would refuse to begin. A plan shows itself first. */
  objection?: Error;
}>;

type DecisionOptions = Readonly<{ isDryRun?: boolean; repairs?: boolean }>;

/** Gives a driver's `decide` for these manifests. Rejects with a `ManifestError` before any lock is waited for. */
export async function deciderOf(
  manifests: readonly Manifest[],
  run: Run,
  options: DecisionOptions = {},
) {
  const { namespace, recordNamespace, createNamespace, annotate: annotations, name } = run.settings;
  const namespacesToCreate = createNamespace ? [namespace, ...(name ? [recordNamespace] : [])] : [];
  const prepare = () =>
    prepareRollout(manifests, { namespace, annotations, namespacesToCreate }, run);
  const prepared = await prepare();
  if (name) refuseNamesake(prepared, new RecordStore(run.cluster, { ...run.settings, name }));
  // The run that we waited for may have added kinds, or taken them away.
  return async (found: RecordContent | undefined, hasWaited: boolean): Promise<Intent> =>
    decide(hasWaited ? await prepare() : prepared, found, run, options);
}

export async function policyOf(
  items: readonly Item[],
  agenda: Agenda,
  run: Run,
  repairs?: boolean,
): Promise<WritePolicy> {
  const { fieldManager, stamp, onConflict, adopt, deleteData, wait } = run.settings;
  const prerequisites = wait === "none" ? new Set<Item>() : agenda.prerequisites;
  const attendants = await attendantsOf(items, { ...run, manager: fieldManager, prerequisites });
  return { fieldManager, stamp, onConflict, adopt, deleteData, repairs, attendants };
}

/** Undefined without `--prune`. */
export function pruningOf(
  rollout: Rollout,
  { ids, state }: RecordContent,
  settings: Settings,
): Pruning | undefined {
  const { prune, stamp, deleteData, recordNamespace, restoration } = settings;
  if (!prune) return undefined;
  // No revision could bring such a Secret back.
  const whyLeftAlone = (member: Member) =>
    restoration && isForeignSecret(member.ref, recordNamespace) ? LEFT_ALONE : undefined;
  const rules = { stamp, deleteData, helmRelease: state.helmRelease, whyLeftAlone };
  const recorded = new Set([...ids].filter((id) => !restoration?.spared?.has(id)));
  const staying = [...rollout.items, ...rollout.hooks];
  return { recorded, staying, uids: new Set(), rules, recordNamespace, sparesOldPods: false };
}

async function decide(
  rollout: Rollout,
  found: RecordContent | undefined,
  run: Run,
  options: DecisionOptions,
): Promise<Intent> {
  const { settings } = run;
  settings.restoration?.confirm(found);
  const release = await adoptRelease(found?.state, settings, run);
  const isFirst = !release && (await isInstall(rollout, found?.state, run));
  const forward = isFirst ? "install" : "upgrade";
  const occasion = settings.restoration ? "rollback" : forward;
  const nameHook = options.isDryRun ? undefined : withFreshName;
  const withHooks = agendaOf(rollout, {
    occasion,
    nameHook,
    whyNoHooks: settings.hooks ? undefined : NO_HOOKS,
  });
  const policy = await policyOf(itemsOn(withHooks), withHooks, run, options.repairs);
  if (!settings.stamp) return { rollout, agenda: withHooks, policy, notices: [] };

  const state: RolloutState = {
    revisions: [],
    ...found?.state,
    ...(release && { helmRelease: keyOf(release.address) }),
    stage: isFirst ? "installing" : "installed",
  };
  const known = { ids: new Set([...(found?.ids ?? []), ...(release?.ids ?? [])]), state };
  const pruning = pruningOf(rollout, known, settings);
  const objection = await objectionTo(pruning, settings.maxDeletes, run);
  if (objection && !options.isDryRun) throw objection;

  const hooksDigest = await digestOfHooks(rollout.hooks, settings.stamp);
  const hasHooksDue = withHooks.skipped.size < rollout.hooks.length;
  const isSettled =
    hasHooksDue &&
    found &&
    state.stage === "installed" &&
    (await isUpToDate({ rollout, state, hooksDigest, policy, pruning }, run));
  const agenda = isSettled
    ? agendaOf(rollout, { occasion, whyNoHooks: "nothing has changed" })
    : withHooks;
  const due = itemsOn(agenda).filter((item) => !item.isUnmanaged && isRecordable(item));
  return {
    rollout,
    agenda,
    policy,
    content: { state, ids: new Set([...known.ids, ...due.map(({ id }) => id)]) },
    revision: draftOf(rollout, { hooksDigest, recorded: found?.ids }, settings),
    pruning,
    notices: release ? [release.notice] : [],
    objection,
  };
}

/** Without a name, only hooks could tell an install from an upgrade. */
async function isInstall(
  { items, hooks }: Rollout,
  state: RolloutState | undefined,
  run: Run,
): Promise<boolean> {
  if (state) return state.stage !== "installed";
  return (run.settings.name !== undefined || hooks.length > 0) && !(await anyExists(items, run));
}

type Standing = Readonly<{
  rollout: Rollout;
  state: RolloutState;
  hooksDigest: string;
  policy: WritePolicy;
  pruning?: Pruning;
}>;

/** Whether the last run succeeded, and this one would change no object and no hook. */
async function isUpToDate(
  { rollout, state, hooksDigest, policy, pruning }: Standing,
  run: Run,
): Promise<boolean> {
  // A record of format 1 knows no outcome and no digest, but its hooks were applied and can be compared.
  const isOfFormat1 = state.outcome === undefined;
  if (!isOfFormat1 && (state.outcome !== "succeeded" || state.hooks !== hooksDigest)) return false;
  const hooks = isOfFormat1 ? rollout.hooks.filter(({ hook }) => runsOn(hook, "upgrade")) : [];
  if (await wouldChange([...rollout.items, ...hooks], policy, run)) return false;
  return !pruning || (await foreseePrune({ ...pruning, sparesOldPods: true }, run)).length === 0;
}

function refuseNamesake({ items, hooks }: Rollout, store: RecordStore): void {
  const namesake = [...items, ...hooks].find(({ id }) => id === store.id);
  if (!namesake) return;
  const why = "is where the rollout keeps its record. Rename it, or use another --name";
  throw new ManifestError([`${placeOf(namesake)}: ${namesake.title} ${why}`]);
}
