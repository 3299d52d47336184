import type { Cluster, ScratchCluster } from "../../cluster/cluster.js";
import type { KubeObject } from "../../cluster/object.js";
import { NAMESPACES } from "../../cluster/resource.js";
import type { Manifest } from "../../manifests/manifest.js";
import { prepareRollout, type Rollout } from "../input/rollout.js";
import { callsAbout } from "../journal.js";
import type { EdgeReason } from "../objects/edge.js";
import { type Item, namespaceId } from "../objects/member.js";
import type { RolloutOptions } from "../options.js";
import { prerequisitesIn } from "../order/order.js";
import { RolloutRecord } from "../record/record.js";
import { prune } from "../removal/prune.js";
import type { Outcome } from "../report.js";
import { type Run, withRun } from "../run.js";
import { findReservedJobs } from "../traits/reserved-jobs.js";
import { warnOfSuspendedPrerequisites } from "../traits/suspended-prerequisites.js";
import { walk } from "../walk/walk.js";
import type { Plan, PlannedObject } from "./plan-data.js";
import { type Prediction, Predictor } from "./predictor.js";
import { warnOfLooseEnds } from "./warnings.js";

/** An object of the input, unmasked, as the apply would leave it. */
export type Foreseen = Readonly<{
  id: string;
  outcome: Outcome;
  object: KubeObject;
  live?: KubeObject;
}>;

/** Gives notes to show with planned objects, by their ids. It sees them all, in order. */
export type Annotator = (
  objects: readonly Foreseen[],
  context: Readonly<{ cluster: Cluster; signal: AbortSignal }>,
) => Promise<ReadonlyMap<string, readonly string[]>>;

export type PlanOptions = RolloutOptions &
  Readonly<{
    /** Called at most once, and only if the target cannot be asked about some object. */
    openScratch: () => Promise<ScratchCluster>;
    annotate?: Annotator;
  }>;

/** What `applyRollout` would do with the same arguments. It stores nothing on the target. */
export async function planRollout(
  manifests: readonly Manifest[],
  options: PlanOptions,
): Promise<Plan> {
  const predictions = new Map<string, Prediction>();
  const warnings: string[] = [];
  let notes: ReadonlyMap<string, readonly string[]> | undefined;
  let rollout: Rollout | undefined;

  const onProgress: PlanOptions["onProgress"] = (progress) => {
    if (progress.type === "warning") warnings.push(progress.text);
    options.onProgress?.(progress);
  };
  const report = await withRun({ ...options, onProgress }, async (run) => {
    rollout = await prepareRollout(manifests, run);
    await predictAll(rollout, predictions, options, run);
    const foreseen = [...rollout.graph].flatMap(({ id }) => {
      const { verdict, after, config, before: live } = predictions.get(id) ?? {};
      return verdict && config
        ? { id, outcome: verdict.outcome, object: after ?? config, live }
        : [];
    });
    notes = await options.annotate?.(foreseen, run);
  });

  const turns = new Map([...(rollout?.graph ?? [])].map(({ id }, index) => [id, index]));
  const turnOf = ({ id, group }: PlannedObject) => (turns.has(id) ? group : Number.MAX_VALUE);
  const objects = report.objects.map((result): PlannedObject => {
    const {
      changes = [],
      handovers = [],
      predicted,
      notes: own = [],
    } = predictions.get(result.id) ?? {};
    const all = [...own, ...(notes?.get(result.id) ?? [])];
    return { ...result, ...(predicted && { predicted }), changes, handovers, notes: all };
  });
  // Results come in as the target answers. The same input should give the same plan.
  objects.sort((a, b) => turnOf(a) - turnOf(b) || (turns.get(a.id) ?? 0) - (turns.get(b.id) ?? 0));
  const fieldManager = options.fieldManager ?? "slipway";
  return { ...report, objects, order: orderOf(rollout), fieldManager, warnings };
}

async function predictAll(
  rollout: Rollout,
  predictions: Map<string, Prediction>,
  options: PlanOptions,
  run: Run,
): Promise<void> {
  const { items, graph } = rollout;
  const record = await RolloutRecord.read(run, items);
  if (record) await tryRecord(record, items, run);
  const reserved = await findReservedJobs(items, run);
  await warnOfSuspendedPrerequisites(prerequisitesIn(graph), reserved, run);
  const predictor = new Predictor({ rollout, run, reserved, predictions }, options.openScratch);
  run.reader.expect(items);
  try {
    await walk(graph, run, (item) => predictor.predict(item));
  } finally {
    await predictor.close();
  }
  const uids = new Set([...predictions.values()].map(({ before }) => before?.metadata.uid));
  if (record) await prune(record, { items, uids }, run, true);
  await warnOfLooseEnds(items, run);
}

/** An apply stops at once if it cannot write its record. */
async function tryRecord(record: RolloutRecord, items: readonly Item[], run: Run): Promise<void> {
  const home = items.find(({ id }) => id === namespaceId(record.namespace));
  if (home && !(await run.cluster.get(NAMESPACES, home.ref, callsAbout(home, run)))) return;
  await record.add(items, { dryRun: true });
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
