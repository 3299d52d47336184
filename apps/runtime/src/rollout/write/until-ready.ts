import { type KubeObject, valueAt } from "../../cluster/object.js";
import type { Resource } from "../../cluster/resource.js";
import { type ReadinessRule, readinessOf } from "../../kinds/readiness/readiness.js";
import { failed, READY, type Readiness } from "../../kinds/readiness/verdict.js";
import { textAt } from "../input/fields.js";
import { CLAIM, type Item, JOB, RESERVATION } from "../input/member.js";
import type { Run } from "../run.js";
import { unlessDenied } from "../target/schema-sources.js";
import type { Refusals } from "./refusals.js";

const STORAGE_CLASSES: Resource = {
  group: "storage.k8s.io",
  version: "v1",
  kind: "StorageClass",
  plural: "storageclasses",
  namespaced: false,
};

export type Wait = Readonly<{
  item: Item;
  resource: Resource;
  isPrerequisite: boolean;
  refusals: Refusals;
  rule?: ReadinessRule;
}>;

/** Gives `waiting` only if the run ended first. */
export async function untilReady(wait: Wait, applied: KubeObject, run: Run): Promise<Readiness> {
  const { item, resource, isPrerequisite, refusals, rule } = wait;
  let object = applied;
  for (let round = 0; ; round++) {
    let readiness = readinessOf(object, { now: run.clock.now(), isPrerequisite, rule });
    try {
      if (readiness.state === "failed" && item.type === RESERVATION) {
        readiness = (await refusals.pendingReview(item, object)) ?? readiness;
      }
      if (readiness.state !== "waiting") return readiness;
      const isClaim = item.type === CLAIM && !rule;
      if (round === 0 && isClaim && (await waitsForConsumer(object, run))) return READY;
      run.waiting(item, readiness.why);
      const next = await run.waiter.next(resource, object, round);
      if (!next) return deletesItself(item) ? READY : failed("it was deleted before it was ready");
      object = next;
    } catch (error) {
      if (run.signal.aborted) return readiness;
      throw error;
    }
  }
}

export function deletesItself({ type, object }: Item): boolean {
  return type === JOB && typeof valueAt(object, "spec", "ttlSecondsAfterFinished") === "number";
}

/** Such a claim is bound only once a Pod uses it. If the class is hidden from us, it may be one. */
async function waitsForConsumer(claim: KubeObject, { cluster, signal }: Run): Promise<boolean> {
  const name = textAt(claim, "spec", "storageClassName");
  if (name === "") return false;
  return cluster.get(STORAGE_CLASSES, { namespace: "", name }, { signal }).then(
    (storageClass) => valueAt(storageClass, "volumeBindingMode") === "WaitForFirstConsumer",
    (error) => unlessDenied(error) ?? true,
  );
}
