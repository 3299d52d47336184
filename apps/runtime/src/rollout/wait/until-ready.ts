import type { KubeObject, Resource } from "@slipway/client";
import { StorageClass } from "@slipway/client/kinds";
import { isSecret } from "../../conventions/secrets.js";
import { valueAt } from "../../conventions/value-at.js";
import { endOfJob } from "../../readiness/job.js";
import { type ReadinessRule, readinessOf } from "../../readiness/readiness.js";
import { failed, type Readiness, readyBut } from "../../readiness/verdict.js";
import { textAt } from "../objects/fields.js";
import { CLAIM, failure, type Item, JOB } from "../objects/member.js";
import type { Verdict } from "../report.js";
import { unlessDenied } from "../target/schema-sources.js";
import type { WaitContext } from "./context.js";
import { Inquiry, type Unready } from "./diagnosis/diagnoses.js";
import { runsPods } from "./diagnosis/findings.js";
import { lastStateOf } from "./last-state.js";
import { hasTimedOut } from "./timeout.js";

type Wait = Readonly<{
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
  const { clock, signal, waiter, diagnoses, journal } = context;
  const judge = (object: KubeObject) =>
    readinessOf(object, { now: clock.now(), isPrerequisite, rule });
  let readiness = judge(applied);
  if (readiness.state === "ready") return readiness;

  /** What the user was last told, for as long as the wait goes on. */
  let shown: Unready | undefined;
  const inquiry = new Inquiry(applied, show);
  // An Event about a Secret may quote it.
  const isLookedInto = !isSecret(item.ref);

  function show(): void {
    if (!shown) return;
    const { why, logs } = inquiry.explain(shown);
    journal.waiting(item, why, logs);
  }

  try {
    for (let round = 0; ; round++) {
      const { object } = inquiry;
      if (readiness.state === "failed") readiness = (await reconsider?.(object)) ?? readiness;
      if (readiness.state !== "waiting") break;
      const excuse =
        round === 0 && item.type === CLAIM && !rule && (await whyUnbound(object, context));
      if (excuse) return readyBut(excuse);
      shown = readiness;
      show();
      if (isLookedInto) diagnoses.follow(inquiry);
      const next = await waiter.next(resource, object, round);
      inquiry.object = next ?? (await lastStateOf(resource, object, context));
      readiness = next ? judge(next) : verdictOnDeleted(inquiry.object, judge);
      if (!next) break;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    shown = undefined;
    diagnoses.drop(inquiry);
  }
  if (readiness.state === "ready") return readiness;
  if (readiness.state === "failed" && runsPods(inquiry.object)) {
    await diagnoses.lookOnceMore(inquiry);
  }
  return inquiry.explain(readiness);
}

/** Whether it is ready at this moment, and if not, why. */
export async function readinessNow(
  item: Pick<Item, "type" | "ref" | "readiness">,
  live: KubeObject,
  context: WaitContext,
): Promise<Readiness> {
  const { readiness: rule } = item;
  const readiness = readinessOf(live, { now: context.clock.now(), isPrerequisite: false, rule });
  if (readiness.state === "ready" || isSecret(item.ref)) return readiness;
  const mayBeLazy = readiness.state === "waiting" && item.type === CLAIM && !rule;
  const excuse = mayBeLazy && (await whyUnbound(live, context));
  if (excuse) return readyBut(excuse);
  const inquiry = new Inquiry(live, () => {});
  await context.diagnoses.lookOnceMore(inquiry);
  return inquiry.explain(readiness);
}

/** Only a Job that was seen to end has an outcome that outlasts it. */
function verdictOnDeleted(last: KubeObject, judge: (object: KubeObject) => Readiness): Readiness {
  const verdict = endOfJob(last) && judge(last);
  if (verdict && verdict.state !== "waiting") return verdict;
  const isJob = last.kind === "Job";
  return failed(`it was deleted before it was ${isJob ? "seen to complete" : "ready"}`);
}

export function deletesItself({ type, object }: Item): boolean {
  return type === JOB && typeof valueAt(object, "spec", "ttlSecondsAfterFinished") === "number";
}

/** Why it is no use waiting for the claim, if it is bound only once a Pod uses it, or may be so. */
async function whyUnbound(
  claim: KubeObject,
  { cluster, signal }: WaitContext,
): Promise<string | undefined> {
  const name = textAt(claim, "spec", "storageClassName");
  if (name === "" || textAt(claim, "spec", "volumeName") !== "") return undefined;
  try {
    const storageClass = await cluster.get(StorageClass, name, { signal });
    const isLazy = storageClass?.volumeBindingMode === "WaitForFirstConsumer";
    return isLazy ? "it is bound once a Pod uses it" : undefined;
  } catch (error) {
    return unlessDenied(error) ?? "it is not bound yet, and its class may wait for a Pod to use it";
  }
}

/** The object's verdict, now that the wait for it is over. */
export function verdictAfterWait(
  item: Item,
  written: Verdict,
  readiness: Readiness,
  signal: AbortSignal,
): Verdict {
  if (readiness.state === "ready") {
    if (!readiness.note) return written;
    return { ...written, message: [written.message, readiness.note].filter(Boolean).join("; ") };
  }
  const { why, logs } = readiness;
  const applied = { ...written, ready: false, ...(logs && { logs }) } as const;
  if (readiness.state === "failed") return { ...applied, ...failure(item, [], why) };
  if (hasTimedOut(signal)) return { ...applied, ...failure(item, [], `timed out waiting: ${why}`) };
  return { ...applied, message: `not ready yet: ${why}` };
}
