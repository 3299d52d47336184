import type { Cluster, KubeObject } from "@slipway/client";
import type { Manifest } from "../../manifests/manifest.js";
import type { Agenda, Stage } from "../hooks/agenda.js";
import { stagesOf } from "../hooks/agenda.js";
import type { Rollout } from "../input/rollout.js";
import { deciderOf, type Intent } from "../intent/intent.js";
import { turnOf } from "../journal.js";
import type { EdgeReason } from "../objects/edge.js";
import type { Item } from "../objects/member.js";
import { type RolloutOptions, withDefaults } from "../options.js";
import type { Driver } from "../pipeline/driver.js";
import { runPipeline } from "../pipeline/pipeline.js";
import { isFailure, type ObjectResult, type Outcome, type Verdict } from "../report.js";
import { type Run, withRun } from "../run.js";
import { keyOfResult, type Plan, type PlannedObject } from "./plan-data.js";
import { type Prediction, Predictor } from "./predictor.js";
import type { Blockage } from "./rehearsal/blockage.js";
import type { RehearsalOptions, Rehearsed } from "./rehearsal/rehearse.js";
import type { ScratchCluster } from "./scratch-cluster.js";
import { asUnpruned, foreseeUnpruned } from "./unpruned.js";
import { warnOfLooseEnds } from "./warnings.js";

/** An object of the input, unmasked, as the apply would leave it. */
type Foreseen = Readonly<{
  id: string;
  outcome: Outcome;
  object: KubeObject;
  live?: KubeObject;
}>;

/** A warning makes its object one that needs attention. */
export type Note = string | Readonly<{ warning: string }>;

/** Gives notes to show with planned objects, by their ids. It sees them all, in order. */
export type Annotator = (
  objects: readonly Foreseen[],
  context: Readonly<{ cluster: Cluster; signal: AbortSignal }>,
) => Promise<ReadonlyMap<string, readonly Note[]>>;

export type PlanOptions = RolloutOptions &
  Readonly<{
    /** Called at most once, and only if the target cannot be asked about some object. */
    openScratch: () => Promise<ScratchCluster>;
    annotator?: Annotator;
    /** Also finds the workloads that would never be ready. */
    rehearsal?: RehearsalOptions;
  }>;

/** Filled in as planning goes, since a plan that stops short is still shown. */
type Findings = {
  intent?: Intent;
  predictor?: Predictor;
  notes?: ReadonlyMap<string, readonly Note[]>;
  unpruned?: PlannedObject[];
  rehearsed?: Rehearsed & Blockage;
};

/** What `applyRollout` would do with the same arguments. It stores nothing on the target. */
export async function planRollout(
  manifests: readonly Manifest[],
  options: PlanOptions,
): Promise<Plan> {
  const findings: Findings = {};
  const warnings: string[] = [];
  const onProgress: PlanOptions["onProgress"] = (progress) => {
    if (progress.type === "warning") warnings.push(progress.text);
    options.onProgress?.(progress);
  };
  const report = await withRun({ ...options, onProgress }, (run) =>
    explore(manifests, options, findings, run),
  );

  const { intent, predictor, notes, rehearsed } = findings;
  const predictions = byResultKey(predictor?.predictions);
  const failures = byResultKey(rehearsed?.failures);
  const culprits = byResultKey(rehearsed?.blocked);
  const isSpared = (result: ObjectResult) =>
    rehearsed?.stopsPrune &&
    !predictions.has(keyOfResult(result)) &&
    (result.outcome === "deleted" || result.outcome === "kept");
  const objects = report.objects
    .filter((result) => !isSpared(result))
    .map((result): PlannedObject => {
      const key = keyOfResult(result);
      // One that would fail in its own right stays failed, even if it waits for another.
      const actual = failures.has(key) ? result : heldUpBy(culprits.get(key), result);
      const object = described(actual, predictions.get(key), notes?.get(key) ?? []);
      return withFailure(object, failures.get(key));
    });
  const unpruned = [
    ...(findings.unpruned ?? []),
    ...report.objects.filter(isSpared).map(asUnpruned),
  ];
  const { fieldManager } = withDefaults(options);
  return {
    ...report,
    objects: inOrder(objects, intent?.agenda),
    ...(unpruned.length > 0 && { unpruned }),
    ...(rehearsed && { rehearsal: { unchecked: rehearsed.unchecked } }),
    order: orderOf(intent?.rollout),
    fieldManager,
    warnings,
  };
}

const keyOf = (item: Item): string => keyOfResult(turnOf(item));

function byResultKey<Value>(byItem: ReadonlyMap<Item, Value> = new Map()): Map<string, Value> {
  return new Map([...byItem].map(([item, value]) => [keyOf(item), value]));
}

function described(
  result: ObjectResult,
  prediction: Prediction | undefined,
  added: readonly Note[],
): PlannedObject {
  const { verdict, changes = [], handovers = [], predicted, notes: own = [] } = prediction ?? {};
  const notes = [...own, ...added.map((it) => (typeof it === "string" ? it : it.warning))];
  const isAtRisk = prediction?.atRisk || added.some((it) => typeof it !== "string");
  const object = {
    ...result,
    ...(predicted && { predicted }),
    ...(isAtRisk && { atRisk: true as const }),
    changes,
    handovers,
    notes,
  };
  if (!verdict || !hadNoTurn(result)) return object;
  const { outcome: intended, message, ...details } = verdict;
  return { ...details, ...object, intended, notes: message ? [message, ...notes] : notes };
}

function heldUpBy(culprit: Item | undefined, result: ObjectResult): ObjectResult {
  if (!culprit || isFailure(result) || hadNoTurn(result)) return result;
  const outcome = result.hook ? "skipped" : "blocked";
  return { ...result, outcome, message: `it waits for ${culprit.title}` };
}

/** With what a rehearsal has found against it. */
function withFailure(object: PlannedObject, failure: Verdict | undefined): PlannedObject {
  if (!failure) return object;
  if (!object.intended) return { ...object, ...failure, predicted: true };
  const notes = [failure.message ?? "", ...object.notes];
  return { ...object, intended: failure.outcome, notes, predicted: true };
}

/** A hook that is blocked is reported as skipped. */
function hadNoTurn({ outcome }: ObjectResult): boolean {
  return outcome === "blocked" || outcome === "skipped";
}

async function explore(
  manifests: readonly Manifest[],
  options: PlanOptions,
  findings: Findings,
  run: Run,
): Promise<void> {
  const decide = await deciderOf(manifests, run, { isDryRun: true });
  const driver: Driver = {
    isDryRun: true,
    async decide(found, hasWaited) {
      findings.intent = await decide(found, hasWaited);
      return findings.intent;
    },
    executor(assignment) {
      findings.predictor ??= new Predictor(
        (findings.intent as Intent).rollout,
        options.openScratch,
        run,
      );
      return findings.predictor.executor(assignment);
    },
  };
  try {
    await runPipeline(driver, run);
    if (run.journal.results.some(isFailure)) await lookPastFailures(findings, run);
  } finally {
    await findings.predictor?.close();
  }

  const { rollout, objection } = findings.intent as Intent;
  await warnOfLooseEnds(rollout, run);
  const foreseen = [...rollout.graph].flatMap((item) =>
    foresee(item, findings.predictor?.predictions.get(item)),
  );
  findings.notes = await options.annotator?.(foreseen, run);
  if (options.rehearsal) findings.rehearsed = await rehearsalOf(findings, options.rehearsal, run);
  if (objection) throw objection;
}

/** Whoever mends a failure, or forces a conflict, sets going all that it held up. */
async function lookPastFailures(findings: Findings, run: Run): Promise<void> {
  const { agenda, pruning } = findings.intent as Intent;
  const predictor = findings.predictor as Predictor;
  const blocked = new Set(run.journal.results.filter(hadNoTurn).map(keyOfResult));
  await predictor.lookPastFailures(stagesOf(agenda), (item) => blocked.has(keyOf(item)));
  if (pruning) findings.unpruned = await foreseeUnpruned(pruning, predictor.predictions, run);
  run.signal.throwIfAborted();
}

async function rehearsalOf(findings: Findings, options: RehearsalOptions, run: Run) {
  const { rehearse } = await import("./rehearsal/rehearse.js");
  const { blockageOf } = await import("./rehearsal/blockage.js");
  const { agenda } = findings.intent as Intent;
  const script = {
    stages: stagesOf(agenda),
    predictions: (findings.predictor as Predictor).predictions,
    fieldManager: run.settings.fieldManager,
  };
  const rehearsed = await rehearse(script, run, options);
  for (const gap of rehearsed.unchecked) run.journal.warn(`The rehearsal leaves unchecked ${gap}`);
  return { ...rehearsed, ...blockageOf(agenda, [...rehearsed.failures.keys()]) };
}

function foresee({ id }: Item, prediction: Prediction | undefined): Foreseen[] {
  if (!prediction) return [];
  const { verdict, after, config, before: live } = prediction;
  return [{ id, outcome: verdict.outcome, object: after ?? config, live }];
}

/** Results come in as the target answers. The same input should give the same plan. */
function inOrder(
  objects: readonly PlannedObject[],
  agenda: Agenda | undefined,
): readonly PlannedObject[] {
  if (!agenda) return objects;
  const keysOf = (stages: readonly Stage[]) =>
    stages.flatMap((stage) =>
      [...stage].sort((a, b) => stage.groupOf(a) - stage.groupOf(b)).map(keyOf),
    );
  const { before, main, after } = agenda;
  const turns = [...keysOf([...before, main]), "pruned", ...keysOf(after), "skipped"];
  const indexes = new Map(turns.map((key, index) => [key, index]));
  function indexOf(object: PlannedObject): number {
    const turn = object.outcome === "skipped" ? "skipped" : keyOfResult(object);
    return indexes.get(turn) ?? indexes.get("pruned") ?? 0;
  }
  return objects.toSorted((a, b) => indexOf(a) - indexOf(b));
}

function orderOf(rollout: Rollout | undefined): Plan["order"] {
  if (!rollout) return { groups: [], edges: [] };
  const reasons = new Map<string, EdgeReason>();
  for (const { dependent, prerequisite, reason } of rollout.edges.toReversed()) {
    reasons.set(`${dependent.id}\n${prerequisite.id}`, reason);
  }
  const { graph } = rollout;
  const groups = [...graph.groups()].map(({ group, keys }) => ({
    group,
    ids: keys.map(({ id }) => id),
  }));
  const edges = [...graph.edges()].map(({ dependent, prerequisite, until = "ready" }) => {
    const reason = reasons.get(`${dependent.id}\n${prerequisite.id}`) ?? "depends-on";
    return { dependent: dependent.id, prerequisite: prerequisite.id, until, reason };
  });
  return { groups, edges };
}
