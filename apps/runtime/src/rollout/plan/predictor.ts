import type { KubeObject } from "@slipway/client";
import { groupBy } from "../../conventions/group-by.js";
import { readinessOf } from "../../readiness/readiness.js";
import type { Stage } from "../hooks/agenda.js";
import type { Executor } from "../hooks/sequence.js";
import type { Rollout } from "../input/rollout.js";
import { callsAbout, Journal } from "../journal.js";
import { entriesToAdopt } from "../merge/adoption.js";
import type { Difference } from "../merge/compare.js";
import type { Edge } from "../objects/edge.js";
import { CRD, type Item } from "../objects/member.js";
import { inferEdges } from "../order/inferred-edges.js";
import { isFailure, type Outcome, type Verdict } from "../report.js";
import { LiveReader } from "../target/live-reader.js";
import { explain } from "../walk/explain.js";
import { walk } from "../walk/walk.js";
import { converge } from "../write/converge.js";
import type { Converged, Step } from "../write/step.js";
import type { Assignment, ExecutorContext } from "../write/writer.js";
import { differenceOf } from "./difference.js";
import type { ScratchCluster } from "./scratch-cluster.js";
import { ScratchTrials } from "./scratch-trials.js";

const LOOKED_UP_FOR_PODS = new Set(["ServiceAccount", "PriorityClass", "RuntimeClass"]);

export type Prediction = Converged &
  Difference &
  Readonly<{ predicted?: true; atRisk?: true; notes: string[] }>;

type Trial = Omit<Prediction, keyof Difference>;

/** Says what an apply would do with each object, given what it would have done with those before. */
export class Predictor {
  readonly predictions = new Map<Item, Prediction>();
  readonly #context: ExecutorContext;
  readonly #trials: ScratchTrials;
  /** What the target would have to have already for its dry run of an object to count, by id. */
  readonly #foundations: ReadonlyMap<string, Edge<Item>[]>;
  readonly #outcomes = new Map<string, Outcome>();
  #assignment: Assignment | undefined;

  constructor(
    rollout: Rollout,
    openScratch: () => Promise<ScratchCluster>,
    context: ExecutorContext,
  ) {
    this.#context = context;
    this.#trials = new ScratchTrials(
      openScratch,
      context,
      rollout.items.map(({ object }) => object),
    );
    const { items, hooks } = rollout;
    const edges =
      hooks.length === 0
        ? rollout.edges
        : inferEdges(new Map([...hooks, ...items].map((it) => [it.id, it])));
    this.#foundations = groupBy(edges.filter(isFoundation), ({ dependent }) => dependent.id);
  }

  executor(assignment: Assignment): Executor {
    this.#assignment = assignment;
    return (stage) => {
      const reader = new LiveReader(stage, this.#context);
      return walk(
        stage,
        { visit: (item) => this.#predict(item, assignment, reader) },
        this.#context,
      );
    };
  }

  /** Predicts those of these items that a failure has kept from their turn. They get no result. */
  async lookPastFailures(stages: readonly Stage[], isBlocked: (item: Item) => boolean) {
    const assignment = this.#assignment;
    if (!assignment) return;
    for (const stage of stages) {
      const reader = new LiveReader([...stage].filter(isBlocked), this.#context);
      const visit = async (item: Item): Promise<Verdict> => {
        if (isBlocked(item)) await this.#predictBlocked(item, assignment, reader);
        return { outcome: "unchanged" };
      };
      await walk(stage, { visit }, { ...this.#context, journal: new Journal() });
    }
  }

  close(): Promise<void> {
    return this.#trials.close();
  }

  async #predict(item: Item, assignment: Assignment, reader: LiveReader): Promise<Verdict> {
    const { schemas, merger, clock } = this.#context;
    const { policy } = assignment;
    const tried = await this.#try(item, assignment, reader);
    const { verdict, after } = tried;
    if (item.type === CRD && after) schemas.learn(after);
    if (after) this.#trials.learn(after);
    if (item.resource) assignment.onApplied(item, { ...tried, resource: item.resource });
    const notes = [...tried.notes, ...hookNotes(item)];
    const mayRecover = policy.attendants.get(item.type)?.reconsider !== undefined;
    // A hook's message says that the earlier one is deleted with its data.
    let isAtRisk = item.hook !== undefined && verdict.outcome === "created" && !!verdict.message;
    if (verdict.outcome === "unchanged" && after && !mayRecover) {
      const readiness = readinessOf(after, {
        now: clock.now(),
        isPrerequisite: false,
        rule: item.readiness,
      });
      if (readiness.state === "failed") {
        notes.push(`as it stands, it has failed: ${readiness.why}`);
        isAtRisk = true;
      }
    }
    this.#outcomes.set(item.id, verdict.outcome);
    this.predictions.set(item, {
      ...tried,
      ...(await differenceOf(item, tried, policy, merger)),
      ...(isAtRisk && { atRisk: true }),
      notes,
    });
    return verdict;
  }

  /** A kind that is unknown may be one that the failed object would have added. */
  async #predictBlocked(item: Item, assignment: Assignment, reader: LiveReader): Promise<void> {
    const aggregated = new Set([item.ref.apiVersion]);
    await this.#predict(item, { ...assignment, aggregated }, reader);
  }

  async #try(item: Item, { policy, aggregated }: Assignment, reader: LiveReader): Promise<Trial> {
    const context = this.#context;
    const { resource, ref } = item;
    if (!resource) {
      if (!aggregated.has(ref.apiVersion)) {
        throw context.catalog.unknownKind(ref.apiVersion, ref.kind);
      }
      return unchecked(item);
    }
    const outcomes = (this.#foundations.get(item.id) ?? []).map(({ prerequisite, reason }) => {
      return { reason, outcome: this.#outcomes.get(prerequisite.id) };
    });
    const isInNewNamespace = outcomes.some(
      (it) => it.reason === "namespace" && it.outcome === "created",
    );
    const live = isInNewNamespace || item.isGenerated ? undefined : await this.#read(item, reader);
    const step: Step = { item, resource, mode: "dry-run", policy, context };
    const settle = (attempt: Promise<Converged>): Promise<Converged> =>
      attempt.catch(async (error) => {
        return { verdict: await explain(error, item, context), config: item.object, before: live };
      });

    const standsOnFailure = outcomes.some(({ outcome }) => outcome && isFailure({ outcome }));
    const isUnsettled =
      standsOnFailure ||
      outcomes.some(({ outcome }) => outcome === "created" || outcome === "changed");
    const adopts =
      live &&
      entriesToAdopt(live, { manager: policy.fieldManager, adopts: policy.adopt }).length > 0;
    if ((isUnsettled || adopts) && (await this.#trials.canStage(step))) {
      return {
        ...(await settle(this.#trials.attempt(step, live))),
        predicted: true,
        notes: [],
      };
    }
    if (isInNewNamespace || (standsOnFailure && !live)) return unchecked(item);
    const tried = await settle(converge(step, live));
    const writes = tried.verdict.outcome === "created" || tried.verdict.outcome === "changed";
    if (writes && this.#trials.mayBeRefused(item.object) && (await this.#trials.canStage(step))) {
      const staged = await settle(this.#trials.attempt(step, live));
      if (staged.verdict.outcome === "failed") return { ...staged, predicted: true, notes: [] };
    }
    return { ...tried, notes: [] };
  }

  /** An object may be there already in another version than the one that its CRD is about to add. */
  async #read(item: Item, reader: LiveReader): Promise<KubeObject | undefined> {
    const served = this.#context.catalog.findInAnyVersion(item.ref);
    return served && reader.read(served, item.ref, callsAbout(item, this.#context));
  }
}

/** Admission looks up a binding's role, and a Pod's service account and classes. */
function isFoundation({ reason, dependent, prerequisite }: Edge<Item>): boolean {
  const isLookedUpForPod =
    dependent.type === "Pod" && LOOKED_UP_FOR_PODS.has(prerequisite.ref.kind);
  return isLookedUpForPod || reason === "namespace" || reason === "definition" || reason === "role";
}

function hookNotes({ hook, isGenerated }: Item): string[] {
  if (!hook) return [];
  const ends = (["succeeded", "failed"] as const).filter((it) => hook.deletePolicies.has(it));
  const facts = [
    `${hook.tool === "helm" ? "weight" : "wave"} ${hook.weight}`,
    isGenerated && "with a new name each time",
    ends.length > 0 && `deleted once it has ${ends.join(" or ")}`,
  ];
  return [`a ${hook.phases[0]?.name} hook of ${facts.filter(Boolean).join(", ")}`];
}

function unchecked({ object }: Item): Trial {
  const notes = ["it was not validated, since no definition of its kind could be read"];
  return { verdict: { outcome: "created" }, config: object, predicted: true, notes };
}
