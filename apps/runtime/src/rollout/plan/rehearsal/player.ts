import { ApiError, hasReason, type KubeObject, type Resource } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import { isSecret } from "../../../conventions/secrets.js";
import type { Stage } from "../../hooks/agenda.js";
import { CLAIM, type Item, memberOf } from "../../objects/member.js";
import { isFailure } from "../../report.js";
import { isBuiltin } from "../../target/schema-sources.js";
import { runsPods } from "../../wait/diagnosis/findings.js";
import type { Converged } from "../../write/step.js";
import { decidesAdmission, parameterKinds, type Source } from "../admission-objects.js";
import type { RehearsalCluster } from "../scratch-cluster.js";
import { ownerless } from "./copy.js";
import { jobOf } from "./cron-jobs.js";
import { causesOfFailure, type Workload } from "./outcome.js";

/** These are written, so that quotas count them. Other kinds are stored as the plan foresees them. */
const COUNTED = new Set([CLAIM, "ResourceQuota"]);
const ALSO_PLAYED = new Set([
  "ServiceAccount",
  "PersistentVolume",
  "Node",
  "PodDisruptionBudget.policy",
]);

export type Script = Readonly<{
  stages: readonly Stage[];
  predictions: ReadonlyMap<Item, Converged>;
  fieldManager: string;
}>;

export const isWorkload = (item: Item): item is Workload =>
  item.resource !== undefined && runsPods(item.object);

/** Takes the objects that bear on Pods in the order of an apply. */
export class Player {
  /** Why each workload or claim failed. */
  readonly causes = new Map<Item, string>();
  readonly #rehearsal: RehearsalCluster;
  readonly #script: Script;
  readonly #target: Source;
  readonly #parameterKinds: ReadonlySet<string>;

  constructor(
    rehearsal: RehearsalCluster,
    script: Script,
    target: Source,
    all: readonly KubeObject[],
  ) {
    this.#rehearsal = rehearsal;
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
        // Workloads go last, so that none slips past a limit or policy that it could race with.
        const settings = due.filter((it) => !isWorkload(it));
        const batch = settings.length > 0 ? settings : due;
        await this.#applyAll(batch);
        applied.push(...batch);
        const deferred = batch === due ? [] : due.filter(isWorkload);
        due = [...deferred, ...batch.flatMap((item) => schedule.markApplied(item))];
      }
      const awaited = applied.filter(isWorkload).filter((it) => this.#accepted(it));
      const causes = await causesOfFailure(awaited, this.#rehearsal, this.#target.signal);
      for (const [item, cause] of causes) this.causes.set(item, cause);
      due = applied.flatMap((item) => schedule.markReady(item));
    }
  }

  /** Runs one Job of a CronJob and clears it away, since two CronJobs need not run at the same time. */
  async runOnce(cronJob: Item): Promise<void> {
    const prediction = this.#accepted(cronJob);
    const job = prediction && jobOf(prediction.after ?? prediction.config, this.#rehearsal.now());
    if (!job) return;
    const { cluster } = this.#rehearsal;
    const { signal } = this.#target;
    const run = { ...cronJob, ...memberOf(job, Job), resource: Job, hook: undefined };
    try {
      await cluster.apply(Job as Resource, job, {
        fieldManager: this.#script.fieldManager,
        signal,
      });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.causes.set(cronJob, error.message);
      return;
    }
    const cause = (await causesOfFailure([run], this.#rehearsal, signal)).get(run);
    if (cause) this.causes.set(cronJob, cause);
    await this.#remove(run);
  }

  /** The item's prediction, unless it has failed already. */
  #accepted(item: Item): Converged | undefined {
    const prediction = this.#script.predictions.get(item);
    return prediction && !isFailure(prediction.verdict) && !this.causes.has(item)
      ? prediction
      : undefined;
  }

  async #applyAll(items: readonly Item[]): Promise<void> {
    // A new Namespace must have its default ServiceAccount before it can have a Pod.
    await this.#rehearsal.advance(0, this.#target.signal);
    for (const item of items) await this.#apply(item);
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
    await this.#rehearsal.seed([
      ...(crd ? [crd] : []),
      ownerless(prediction.after ?? prediction.config),
    ]);
  }

  async #write(workload: Workload, { verdict, config, after }: Converged) {
    const { resource, ref, type } = workload;
    const { cluster } = this.#rehearsal;
    const { signal } = this.#target;
    const options = { fieldManager: this.#script.fieldManager, signal };
    if (verdict.outcome === "created" || verdict.replaced) {
      await this.#remove(workload);
    } else if (after && type !== "Pod" && type !== CLAIM) {
      // The target's own answer shows what adoption removes, and what its webhooks add.
      const body = [{ op: "replace", path: "/spec", value: after.spec ?? {} }];
      await cluster.patch(resource, ref, { type: "json", body }, options);
      return;
    }
    await cluster.apply(resource, ownerless(config), { ...options, force: true });
  }

  /** With its Pods, if it is there. */
  async #remove({ resource, ref }: Workload): Promise<void> {
    const { signal } = this.#target;
    try {
      await this.#rehearsal.cluster.delete(resource, ref, { signal });
    } catch (error) {
      if (hasReason(error, "NotFound")) return;
      throw error;
    }
    await this.#rehearsal.advance(0, signal);
  }
}
