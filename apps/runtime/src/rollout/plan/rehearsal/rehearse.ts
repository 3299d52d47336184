// Plays a plan's writes on a copy of the target that has controllers, a scheduler and Nodes.
import { ApiError, hasReason, type KubeObject } from "@slipway/client";
import { StorageClass } from "@slipway/client/kinds";
import { isSecret } from "../../../conventions/secrets.js";
import { inParallel } from "../../../pool/in-parallel.js";
import type { Stage } from "../../hooks/agenda.js";
import { CLAIM, failure, type Item } from "../../objects/member.js";
import { accountOf } from "../../objects/pod-template.js";
import { isFailure, type Verdict } from "../../report.js";
import { isBuiltin } from "../../target/schema-sources.js";
import { runsPods } from "../../wait/diagnosis/findings.js";
import type { Converged } from "../../write/step.js";
import { decidesAdmission, parameterKinds, type Source } from "../admission-objects.js";
import type { RehearsalCluster } from "../scratch-cluster.js";
import { copyOf, ownerless } from "./copy.js";
import { causesOfFailure, type Workload } from "./outcome.js";
import { type Reading, readTarget } from "./read-target.js";
import { doubtAbout, gapsIn } from "./unchecked.js";

/** Time for the copied workloads to make any Pods that were not copied with them. */
const WARM_UP_MS = 60_000;
/** These are written, so that quotas count them. Other kinds are stored as the plan foresees them. */
const COUNTED = new Set([CLAIM, "ResourceQuota"]);
const ALSO_PLAYED = new Set([
  CLAIM,
  "ServiceAccount",
  "PersistentVolume",
  "Node",
  "PodDisruptionBudget.policy",
]);

export type RehearsalOptions = Readonly<{
  open(): Promise<RehearsalCluster>;
  /** The kinds of which the target may well have more than it shows. */
  unknownKinds?: readonly string[];
}>;

export type Script = Readonly<{
  stages: readonly Stage[];
  predictions: ReadonlyMap<Item, Converged>;
  fieldManager: string;
}>;

export type Rehearsed = Readonly<{
  failures: ReadonlyMap<Item, Verdict>;
  /** What it could not judge, in phrases. */
  unchecked: readonly string[];
}>;

const isWorkload = (item: Item): item is Workload =>
  item.resource !== undefined && runsPods(item.object);

export async function rehearse(
  script: Script,
  target: Source,
  options: RehearsalOptions,
): Promise<Rehearsed> {
  const items = script.stages.flatMap((stage) => [...stage]);
  const placed = items.filter((item) => isWorkload(item) || item.type === CLAIM);
  if (placed.length === 0) return { failures: new Map(), unchecked: [] };
  const namespaces = [...new Set(placed.map(({ ref }) => ref.namespace))];
  const input = items.map(({ object }) => object);
  const reading = await readTarget(target, namespaces, input);
  const has = (kind: string) => reading.objects.some((it) => it.kind === kind);
  const hasNodes = has("Node") || input.some(({ kind }) => kind === "Node");
  const unknown = new Set([...reading.unread.keys(), ...(options.unknownKinds ?? [])]);
  if (!has(StorageClass.kind)) unknown.add(StorageClass.kind);

  const stage = await options.open();
  const player = new Player(stage, script, target, [...reading.objects, ...input]);
  try {
    const workloads = items
      .filter(isWorkload)
      .flatMap((item) => script.predictions.get(item)?.before ?? []);
    const copy = copyOf(reading.objects, { workloads, namespaces, hasNodes });
    if (!unknown.has(StorageClass.kind)) await removeClasses(stage);
    for (const batch of [standInAccounts(items, reading), ...copy.batches]) await stage.seed(batch);
    await stage.start({ hasNodes });
    await stage.advance(WARM_UP_MS, target.signal);
    // Only now is it known how much of their usage comes from objects that are not here.
    await stage.seed(copy.quotas);
    for (const graph of script.stages) await player.play(graph);
  } finally {
    await stage.close();
  }

  const failures = new Map<Item, Verdict>();
  const unchecked = gapsIn(reading, items, hasNodes);
  for (const [item, cause] of player.causes) {
    const doubt = doubtAbout(item, cause, unknown);
    if (doubt) unchecked.push(`whether ${item.title} gets ready: ${doubt}`);
    else failures.set(item, failure(item, [], `it would never be ready: ${cause}`));
  }
  return { failures, unchecked };
}

/** A new cluster has a default class, which the target may lack. */
async function removeClasses({ cluster }: RehearsalCluster): Promise<void> {
  const { items } = await cluster.list(StorageClass);
  for (const { metadata } of items) await cluster.delete(StorageClass, metadata.name);
}

/** A Pod is refused for a missing account before anything else is looked at. */
function standInAccounts(items: readonly Item[], { unread }: Reading): KubeObject[] {
  return items.flatMap((item) => {
    const [name, { namespace }] = [accountOf(item), item.ref];
    if (!name || !unread.get("ServiceAccount")?.includes(namespace)) return [];
    return { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } };
  });
}

/** Takes the objects that bear on Pods in the order of an apply. */
class Player {
  /** Why each workload or claim failed. */
  readonly causes = new Map<Item, string>();
  readonly #stage: RehearsalCluster;
  readonly #script: Script;
  readonly #target: Source;
  readonly #parameterKinds: ReadonlySet<string>;

  constructor(stage: RehearsalCluster, script: Script, target: Source, all: readonly KubeObject[]) {
    this.#stage = stage;
    this.#script = script;
    this.#target = target;
    this.#parameterKinds = new Set(parameterKinds(all).map(([, kind]) => kind));
  }

  /** It goes on past a failure, so that one rehearsal finds them all. */
  async play(graph: Stage): Promise<void> {
    const schedule = graph.schedule();
    for (let due = schedule.startable(); due.length > 0; ) {
      const applied: Item[] = [];
      while (due.length > 0) {
        // Workloads that could race with a limit of the same input are held to it.
        for (const item of due.filter((it) => !isWorkload(it))) await this.#apply(item);
        await inParallel(due.filter(isWorkload), (item) => this.#apply(item));
        applied.push(...due);
        due = due.flatMap((item) => schedule.markApplied(item));
      }
      const awaited = applied.filter(isWorkload).filter((it) => this.#accepted(it));
      const causes = await causesOfFailure(awaited, this.#stage, this.#target.signal);
      for (const [item, cause] of causes) this.causes.set(item, cause);
      due = applied.flatMap((item) => schedule.markReady(item));
    }
  }

  /** The item's prediction, unless it has failed already. */
  #accepted(item: Item): Converged | undefined {
    const prediction = this.#script.predictions.get(item);
    return prediction && !isFailure(prediction.verdict) && !this.causes.has(item)
      ? prediction
      : undefined;
  }

  async #apply(item: Item): Promise<void> {
    const prediction = this.#accepted(item);
    const { resource, object } = item;
    if (!prediction || !resource || prediction.verdict.outcome === "unchanged") return;
    if (isWorkload(item) || COUNTED.has(item.type)) {
      return this.#write({ ...item, resource }, prediction).catch((error) => {
        if (!(error instanceof ApiError)) throw error;
        // A quota in a namespace without Pods has no home here, and no bearing.
        if (item.type !== "ResourceQuota") this.causes.set(item, error.message);
      });
    }
    const matters =
      decidesAdmission(object) ||
      ALSO_PLAYED.has(item.type) ||
      this.#parameterKinds.has(object.kind);
    const needsSecrets = isSecret(object) || parameterKinds([object])[0]?.[1] === "Secret";
    if (!matters || needsSecrets) return;
    const crd = isBuiltin(resource) ? undefined : await this.#target.schemas.crdOf(resource);
    await this.#stage.seed([
      ...(crd ? [crd] : []),
      ownerless(prediction.after ?? prediction.config),
    ]);
  }

  async #write({ resource, ref, type }: Workload, { verdict, config, after }: Converged) {
    const { cluster } = this.#stage;
    const { signal } = this.#target;
    const options = { fieldManager: this.#script.fieldManager, signal };
    if (verdict.outcome === "created" || verdict.replaced) {
      const earlier = await cluster.delete(resource, ref, { signal }).then(
        () => true,
        (error) => (hasReason(error, "NotFound") ? false : Promise.reject(error)),
      );
      if (earlier) await this.#stage.advance(0, signal);
    } else if (after && type !== "Pod" && type !== CLAIM) {
      // The target's own answer shows what adoption removes, and what its webhooks add.
      const body = [{ op: "replace", path: "/spec", value: after.spec ?? {} }];
      await cluster.patch(resource, ref, { type: "json", body }, options);
      return;
    }
    await cluster.apply(resource, ownerless(config), { ...options, force: true });
  }
}
