import { someOf } from "../../../conventions/text.js";
import type { Manifest } from "../../../manifests/manifest.js";
import { applyRollout } from "../../apply.js";
import { type Report, titleOf } from "../../report.js";
import { type PlanOptions, planRollout } from "../plan.js";
import type { Plan, PlannedObject } from "../plan-data.js";
import type { ScratchCluster } from "../scratch-cluster.js";
import { surroundingsOf } from "./surroundings.js";

const MAX_NAMED = 10;
/** A cluster's owner provides these, so a base that lacks them says nothing. */
const PROVIDED_KINDS = ["PriorityClass", "RuntimeClass", "StorageClass"];

/**
 * Plans against what applying `base` would leave. `scratch` is an empty scratch cluster, and
 * `options.cluster` is its cluster.
 */
export async function planFromBase(
  manifests: readonly Manifest[],
  base: readonly Manifest[],
  scratch: ScratchCluster,
  options: PlanOptions,
): Promise<Plan> {
  const { namespace = "default", recordNamespace = namespace } = options;
  const { resources } = await scratch.cluster.discover();
  const assumed = surroundingsOf(
    { base: base.map(({ object }) => object), head: manifests.map(({ object }) => object) },
    { served: resources, namespaces: [namespace, recordNamespace] },
  );
  await scratch.seed(assumed.objects);
  const quietly = { ...options, wait: "none", prune: false, onProgress: undefined } as const;
  const applied = base.length > 0 ? await applyRollout(base, quietly) : { objects: [] };
  const rehearsal = options.rehearsal && { ...options.rehearsal, unknownKinds: PROVIDED_KINDS };
  const plan = await planRollout(manifests, { ...options, rehearsal });

  const warnings = [
    ...assumed.warnings,
    ...faultsOf(applied),
    ...(options.prune ? [] : leftBehind(applied, plan)),
  ];
  for (const text of warnings) options.onProgress?.({ type: "warning", text });
  const objects = isSameInput(base, manifests) ? plan.objects.map(withoutRerun) : plan.objects;
  return {
    ...plan,
    objects: objects.map((object) => ({ ...object, predicted: true })),
    warnings: [...warnings, ...plan.warnings],
  };
}

/** A base that is broken must not stop the review of the change that mends it. */
function faultsOf({ objects, error }: Report): string[] {
  const faults = objects
    .filter(({ outcome }) => outcome === "failed" || outcome === "conflict")
    .map((it) => `${it.file}:${it.line}: ${titleOf(it)}: ${it.message ?? it.outcome}`);
  const effect =
    "A part of the base cannot be applied, so it and what waits for it count as absent";
  return [...faults, ...(error ? [error] : [])].map((fault) => `${effect}. ${fault}`);
}

function leftBehind(applied: Report, plan: Plan): string[] {
  const planned = new Set(plan.objects.map(({ id }) => id));
  const titles = applied.objects.filter(({ id, hook }) => !hook && !planned.has(id)).map(titleOf);
  if (titles.length === 0) return [];
  const list = someOf(titles, MAX_NAMED);
  return [`Only the base has ${list}. Without --name and --prune, an apply deletes nothing`];
}

function isSameInput(base: readonly Manifest[], head: readonly Manifest[]): boolean {
  const texts = new Set(base.map(({ object }) => JSON.stringify(object)));
  return base.length === head.length && head.every((it) => texts.has(JSON.stringify(it.object)));
}

/** A hook that every apply runs is no difference between two equal inputs. */
function withoutRerun(object: PlannedObject): PlannedObject {
  if (!object.hook || (object.outcome !== "created" && object.outcome !== "changed")) return object;
  const message = "nothing has changed, though an apply without --name runs it every time";
  return { ...object, outcome: "skipped", message, changes: [], handovers: [] };
}
