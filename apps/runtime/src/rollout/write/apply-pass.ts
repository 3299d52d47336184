import type { DependencyGraph } from "@slipway/dep-tree";
import type { KubeObject } from "../../cluster/object.js";
import { NAMESPACES, type Resource } from "../../cluster/resource.js";
import { established } from "../../kinds/readiness/readiness.js";
import { READY } from "../../kinds/readiness/verdict.js";
import type { Rollout } from "../input/rollout.js";
import { callsAbout } from "../journal.js";
import { CRD, definedType, type Item, namespaceId, RESERVATION } from "../objects/member.js";
import { prerequisitesIn } from "../order/order.js";
import type { RolloutRecord } from "../record/record.js";
import type { Verdict } from "../report.js";
import type { Run } from "../run.js";
import { findReservedJobs } from "../traits/reserved-jobs.js";
import { warnOfSuspendedPrerequisites } from "../traits/suspended-prerequisites.js";
import { Refusals } from "../traits/unfit-reservations.js";
import { untilReady, verdictAfterWait } from "../wait/until-ready.js";
import { type Turn, walk } from "../walk/walk.js";
import { type Converged, converge } from "./converge.js";
import { precheck } from "./precheck.js";
import { aggregatedVersions, resolveKind, whileKindSettles } from "./resolve.js";

export type Pass = Readonly<{
  rollout: Rollout;
  /** The rollout's own, or a part of it. */
  graph: DependencyGraph<Item>;
  record?: RolloutRecord;
  repairs?: boolean;
  /** Hears each object as the target has it once it is applied. */
  onApplied?: (item: Item, object: KubeObject) => void;
}>;

type Written = Converged & Readonly<{ resource: Resource }>;

/** Records the objects, then applies them in order and waits for them. */
export async function applyPass(pass: Pass, run: Run): Promise<void> {
  const { rollout, graph, record, repairs } = pass;
  const { wait = "all" } = run.options;
  const [reserved, doomed] = await Promise.all([
    findReservedJobs(rollout.items, run),
    precheck(graph, run),
  ]);
  const aggregated = aggregatedVersions(rollout.items);
  const prerequisites = prerequisitesIn(graph);
  if (wait !== "none") await warnOfSuspendedPrerequisites(prerequisites, reserved, run);
  const refusals = new Refusals(run);
  const early = new Map<Item, Promise<Written>>();
  /** The types whose CRDs this pass has written. */
  const redefined = new Set<string>();
  run.reader.expect(graph);

  async function write(item: Item): Promise<Written> {
    const resource = await resolveKind(item, aggregated.has(item.ref.apiVersion), run);
    const step = { item, resource, run, cluster: run.cluster, mode: "write", repairs } as const;
    const isReserved = reserved.has(item);
    async function attempt() {
      const live = await run.reader.read(resource, item.ref, callsAbout(item, run));
      return { ...(await converge({ ...step, isReserved }, live)), resource };
    }
    return redefined.has(item.type) ? whileKindSettles(item, run, attempt) : attempt();
  }

  async function visit(item: Item, turn: Turn): Promise<Verdict> {
    const writing = early.get(item) ?? write(item);
    if (item.type === RESERVATION) refusals.noteWrite(item, writing);
    const { verdict, after, resource } = await writing;
    if (!after) return verdict;
    pass.onApplied?.(item, after);
    turn.stepAside();
    const isPrerequisite = prerequisites.has(item);
    const reconsider = async (object: KubeObject) =>
      item.type === RESERVATION ? refusals.pendingReview(item, object) : undefined;
    const awaited = { item, resource, isPrerequisite, reconsider };
    let readiness = READY;
    if (item.type === CRD) {
      run.schemas.learn(after);
      if (verdict.outcome !== "unchanged") redefined.add(definedType(item));
      readiness = await untilReady({ ...awaited, rule: established }, after, run);
      if (readiness.state !== "ready")
        return verdictAfterWait(item, verdict, readiness, run.signal);
    }
    turn.markApplied();
    const isAwaited = wait === "all" || (wait === "prerequisites" && isPrerequisite);
    if (isAwaited && (item.type !== CRD || item.readiness)) {
      readiness = await untilReady({ ...awaited, rule: item.readiness }, after, run);
    }
    return verdictAfterWait(item, verdict, readiness, run.signal);
  }

  if (record) {
    // The record goes before every object but the Namespace that it needs for itself.
    const home = [...graph].find(({ id }) => id === namespaceId(record.namespace));
    if (home && !(await run.cluster.get(NAMESPACES, home.ref, callsAbout(home, run)))) {
      early.set(home, write(home));
      await early.get(home);
    }
    await record.add(rollout.items);
  }
  await walk(graph, run, visit, doomed);
}
