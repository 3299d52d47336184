import { SlipwayError } from "@slipway/core";
import { type KubeObject, valueAt } from "../../cluster/object.js";
import type { Resource } from "../../cluster/resource.js";
import { type ReadinessRule, readinessOf } from "../../kinds/readiness/readiness.js";
import { failed, READY, type Readiness } from "../../kinds/readiness/verdict.js";
import { textAt } from "../objects/fields.js";
import { CLAIM, failure, type Item, JOB } from "../objects/member.js";
import type { Verdict } from "../report.js";
import { unlessDenied } from "../target/schema-sources.js";
import type { WaitContext } from "./context.js";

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
  /** May turn a failure into a wait, where the controller is about to answer again. */
  reconsider?: (object: KubeObject) => Promise<Readiness | undefined>;
  rule?: ReadinessRule;
}>;

/** Gives `waiting` only if the run ended first. */
export async function untilReady(
  wait: Wait,
  applied: KubeObject,
  context: WaitContext,
): Promise<Readiness> {
  const { item, resource, isPrerequisite, reconsider, rule } = wait;
  let object = applied;
  for (let round = 0; ; round++) {
    let readiness = readinessOf(object, { now: context.clock.now(), isPrerequisite, rule });
    try {
      if (readiness.state === "failed") readiness = (await reconsider?.(object)) ?? readiness;
      if (readiness.state !== "waiting") return readiness;
      const isClaim = item.type === CLAIM && !rule;
      if (round === 0 && isClaim && (await waitsForConsumer(object, context))) return READY;
      context.journal.waiting(item, readiness.why);
      const next = await context.waiter.next(resource, object, round);
      if (!next) return deletesItself(item) ? READY : failed("it was deleted before it was ready");
      object = next;
    } catch (error) {
      if (context.signal.aborted) return readiness;
      throw error;
    }
  }
}

export function deletesItself({ type, object }: Item): boolean {
  return type === JOB && typeof valueAt(object, "spec", "ttlSecondsAfterFinished") === "number";
}

/** Such a claim is bound only once a Pod uses it. If the class is hidden from us, it may be one. */
async function waitsForConsumer(
  claim: KubeObject,
  { cluster, signal }: WaitContext,
): Promise<boolean> {
  const name = textAt(claim, "spec", "storageClassName");
  if (name === "") return false;
  return cluster.get(STORAGE_CLASSES, { namespace: "", name }, { signal }).then(
    (storageClass) => valueAt(storageClass, "volumeBindingMode") === "WaitForFirstConsumer",
    (error) => unlessDenied(error) ?? true,
  );
}

/** The object's verdict, now that the wait for it is over. */
export function verdictAfterWait(
  item: Item,
  written: Verdict,
  readiness: Readiness,
  signal: AbortSignal,
): Verdict {
  if (readiness.state === "ready") return written;
  const { why } = readiness;
  const applied = { ...written, ready: false } as const;
  if (readiness.state === "failed") return { ...applied, ...failure(item, [], why) };
  const hasTimedOut = signal.reason instanceof SlipwayError && signal.reason.code === "TIMED_OUT";
  if (hasTimedOut) return { ...applied, ...failure(item, [], `timed out waiting: ${why}`) };
  return { ...applied, message: `not ready yet: ${why}` };
}
