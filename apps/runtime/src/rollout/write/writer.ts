import type { KubeObject, Resource } from "@slipway/client";
import { established, hookReadiness, type ReadinessRule } from "../../readiness/readiness.js";
import { READY } from "../../readiness/verdict.js";
import type { Stage } from "../hooks/agenda.js";
import type { Executor } from "../hooks/sequence.js";
import { callsAbout } from "../journal.js";
import { CRD, definedType, type Item, runsToCompletion } from "../objects/member.js";
import type { Verdict } from "../report.js";
import type { Catalog } from "../target/catalog.js";
import { LiveReader, type ReadContext } from "../target/live-reader.js";
import type { SchemaSources } from "../target/schema-sources.js";
import { traitsOf } from "../traits/traits.js";
import { untilReady, verdictAfterWait } from "../wait/until-ready.js";
import { type Turn, walk } from "../walk/walk.js";
import { converge } from "./converge.js";
import { resolveKind, whileKindSettles } from "./resolve.js";
import type { Converged, WriteContext, WritePolicy } from "./step.js";

export type Applied = Converged & Readonly<{ resource: Resource }>;

/** What the pipeline asks of whoever applies its stages, or predicts them. */
export type Assignment = Readonly<{
  policy: WritePolicy;
  wait: "all" | "prerequisites" | "none";
  prerequisites: ReadonlySet<Item>;
  /** The API versions that APIServices of the input add. */
  aggregated: ReadonlySet<string>;
  /** Objects that have failed before their turn. */
  doomed: ReadonlyMap<Item, Verdict>;
  /** The id of the record's Namespace, if this run had to create it before all else. */
  createdEarly?: string;
  /** Hears of each object once it is applied, before it is waited for. */
  onApplied(item: Item, applied: Applied): void;
}>;

export type ExecutorContext = WriteContext &
  ReadContext &
  Readonly<{ catalog: Catalog; schemas: SchemaSources }>;

/** Applies each stage in its order, and waits for its objects. */
export function writer(assignment: Assignment, context: ExecutorContext): Executor {
  const { policy, prerequisites, aggregated } = assignment;
  /** The types whose CRDs this pass has written. */
  const redefined = new Set<string>();

  async function write(item: Item, reader: LiveReader): Promise<Applied> {
    const resource = await resolveKind(item, aggregated.has(item.ref.apiVersion), context);
    async function attempt(): Promise<Applied> {
      const live = await reader.read(resource, item.ref, callsAbout(item, context));
      const converged = await converge({ item, resource, mode: "write", policy, context }, live);
      const isNew =
        item.id === assignment.createdEarly && converged.verdict.outcome === "unchanged";
      return {
        ...converged,
        resource,
        ...(isNew && { verdict: { outcome: "created" }, before: undefined }),
      };
    }
    return redefined.has(item.type) ? whileKindSettles(item, context, attempt) : attempt();
  }

  async function visit(item: Item, turn: Turn, reader: LiveReader): Promise<Verdict> {
    const attendant = policy.attendants.get(item.type);
    const writing = write(item, reader);
    attendant?.onWrite?.(item, writing);
    const applied = await writing;
    const { verdict, after, resource } = applied;
    if (!after) return verdict;
    assignment.onApplied(item, applied);
    turn.stepAside();

    const isPrerequisite = prerequisites.has(item) || item.hook !== undefined;
    const reconsider = async (object: KubeObject) => attendant?.reconsider?.(item, object);
    const waitFor = (rule: ReadinessRule | undefined) =>
      untilReady({ item, resource, isPrerequisite, reconsider, rule }, after, context);
    let readiness = READY;
    if (item.type === CRD) {
      context.schemas.learn(after);
      if (verdict.outcome !== "unchanged") redefined.add(definedType(item));
      readiness = await waitFor(established);
    }
    if (readiness.state === "ready") {
      turn.markApplied();
      if (isAwaited(item, assignment)) {
        readiness = await waitFor(item.readiness ?? (item.hook && hookReadiness));
      }
    }
    return verdictAfterWait(item, verdict, readiness, context.signal);
  }

  return (stage: Stage) => {
    const reader = new LiveReader(stage, context);
    const visitor = {
      visit: (item: Item, turn: Turn) => visit(item, turn, reader),
      doomed: new Map([...assignment.doomed].filter(([item]) => stage.has(item))),
      laneOf: (item: Item) => traitsOf(item.type).laneOf?.(item),
      onWaitOver: () => reader.expire(),
    };
    return walk(stage, visitor, context);
  };
}

function isAwaited(item: Item, { wait, prerequisites }: Assignment): boolean {
  if (wait === "none" || (item.type === CRD && !item.readiness)) return false;
  if (!item.hook) return wait === "all" || prerequisites.has(item);
  // Helm goes on once any other hook is stored, so a chart may have one that gets ready only later.
  return item.hook.tool === "argo" || runsToCompletion(item) || item.readiness !== undefined;
}
