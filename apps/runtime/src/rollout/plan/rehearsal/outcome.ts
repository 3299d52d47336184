// Lets virtual time pass for a rehearsal's workloads, and says why those that are stuck are so.
import type { KubeObject, Resource } from "@slipway/client";
import { Event, Pod, ReplicaSet } from "@slipway/client/kinds";
import { valueAt } from "../../../conventions/value-at.js";
import { hookReadiness, readinessOf } from "../../../readiness/readiness.js";
import { count, failed, READY, type Readiness } from "../../../readiness/verdict.js";
import type { Item } from "../../objects/member.js";
import { findingFor } from "../../wait/diagnosis/findings.js";
import { surveyOf } from "../../wait/diagnosis/survey.js";
import type { RehearsalCluster } from "../scratch-cluster.js";

/** Longer than a controller's longest backoff, of 1,000 s, so that it has tried again by then. */
const PATIENCE_MS = 20 * 60_000;
const FIRST_STEP_MS = 1000;
/** Only Pods that keep coming and going, as on a Node that refuses them, get this far. */
const MAX_WAIT_MS = 24 * 60 * 60_000;
const PROGRESS = [
  "readyReplicas",
  "updatedReplicas",
  "numberReady",
  "updatedNumberScheduled",
  "succeeded",
];
const LACK_OF_ROOM = /exceeded quota|Insufficient|Too many pods|free ports|anti-affinity/;
const SURGE =
  "In the surge of a rolling update, new Pods must fit beside the old ones, " +
  "unless maxUnavailable lets those go first";

export type Workload = Item & Readonly<{ resource: Resource }>;

type Standing = Readonly<{ item: Workload; object?: KubeObject; readiness: Readiness }>;

/** Waits until all are ready or none gets any further. Gives the cause for each that is not ready. */
export async function causesOfFailure(
  workloads: readonly Workload[],
  rehearsal: RehearsalCluster,
  signal: AbortSignal,
): Promise<Map<Item, string>> {
  const slowest = workloads.reduce(
    (most, { object }) => Math.max(most, Number(valueAt(object, "spec", "minReadySeconds") ?? 0)),
    0,
  );
  const startedAt = rehearsal.now();
  let progress = "";
  let progressedAt = startedAt;
  let unready: Standing[] = [];
  for (let pending = workloads, stepMs = 0; pending.length > 0; ) {
    await rehearsal.advance(stepMs, signal);
    const standings = await Promise.all(pending.map((item) => standingOf(item, rehearsal)));
    unready = standings.filter(({ readiness }) => readiness.state !== "ready");
    pending = unready.map(({ item }) => item);
    const counts = unready.map(({ object }) => object && PROGRESS.map((it) => count(object, it)));
    if (String(counts) !== progress) {
      progress = String(counts);
      progressedAt = rehearsal.now();
    }
    const idleMs = rehearsal.now() - progressedAt;
    if (idleMs > PATIENCE_MS + slowest * 1000 || rehearsal.now() - startedAt > MAX_WAIT_MS) break;
    stepMs = Math.max(FIRST_STEP_MS, idleMs);
  }
  return explained(unready, rehearsal);
}

async function standingOf(item: Workload, rehearsal: RehearsalCluster): Promise<Standing> {
  const object = await rehearsal.cluster.get(item.resource, item.ref);
  if (!object) return { item, readiness: item.type === "Pod" ? failed("it was evicted") : READY };
  // Whoever resumes a Job does not run here.
  if (valueAt(object, "spec", "suspend") === true) return { item, readiness: READY };
  const rule = item.hook && hookReadiness;
  const isPrerequisite = item.type !== "Pod" && valueAt(object, "spec", "parallelism") !== 0;
  return {
    item,
    object,
    readiness: readinessOf(object, { now: rehearsal.now(), isPrerequisite, rule }),
  };
}

async function explained(unready: readonly Standing[], { cluster }: RehearsalCluster) {
  const causes = new Map<Item, string>();
  for (const namespace of new Set(unready.map(({ item }) => item.ref.namespace))) {
    const read = async (resource: Resource) => (await cluster.list(resource, { namespace })).items;
    const warnings = (await read(Event)).filter(({ type }) => type === "Warning");
    const survey = surveyOf([...(await read(Pod)), ...(await read(ReplicaSet))], warnings);
    for (const { item, object, readiness } of unready) {
      if (item.ref.namespace !== namespace || readiness.state === "ready") continue;
      const found = object ? findingFor(object, survey).sentences : [];
      // The first finding is the most telling, and the others tend to repeat it.
      const isTold = item.type === "Pod" || found.length === 0;
      const cause = isTold ? readiness.why : (found[0] as string);
      const isSurge = object && hasOldPods(object) && LACK_OF_ROOM.test(cause);
      causes.set(item, isSurge ? `${cause.replace(/\.$/, "")}. ${SURGE}` : cause);
    }
  }
  return causes;
}

function hasOldPods(object: KubeObject): boolean {
  const isRolling = valueAt(object, "spec", "strategy", "type") === "RollingUpdate";
  return isRolling && count(object, "replicas") > count(object, "updatedReplicas");
}
