import type { ScratchCluster } from "../../cluster/cluster.js";
import type { KubeObject } from "../../cluster/object.js";
import type { Resource } from "../../cluster/resource.js";
import { readinessOf } from "../../kinds/readiness/readiness.js";
import type { Rollout } from "../input/rollout.js";
import { callsAbout } from "../journal.js";
import type { Edge } from "../objects/edge.js";
import { CRD, type Item, RESERVATION } from "../objects/member.js";
import type { Verdict } from "../report.js";
import type { Run } from "../run.js";
import { explain } from "../walk/explain.js";
import { type Converged, converge, type Step } from "../write/converge.js";
import { aggregatedVersions } from "../write/resolve.js";
import { differenceOf } from "./difference.js";
import type { Difference } from "./plan-data.js";
import { Rehearsals } from "./rehearsals.js";

export type Prediction = Converged & Difference & Readonly<{ predicted?: true; notes: string[] }>;

type Planning = Readonly<{
  rollout: Rollout;
  run: Run;
  reserved: ReadonlySet<Item>;
  /** Filled in as the objects are predicted, by id. */
  predictions: Map<string, Prediction>;
}>;

/** Says what an apply would do with each object, given what it would have done with those before. */
export class Predictor {
  readonly #planning: Planning;
  readonly #rehearsals: Rehearsals;
  readonly #aggregated: ReadonlySet<string>;
  /** What the target would have to have already for its dry run of an object to count. */
  readonly #foundations = new Map<Item, Edge<Item>[]>();

  constructor(planning: Planning, openScratch: () => Promise<ScratchCluster>) {
    this.#planning = planning;
    this.#rehearsals = new Rehearsals(openScratch);
    this.#aggregated = aggregatedVersions(planning.rollout.items);
    for (const edge of planning.rollout.edges.filter(isFoundation)) {
      this.#foundations.set(edge.dependent, [
        ...(this.#foundations.get(edge.dependent) ?? []),
        edge,
      ]);
    }
  }

  async predict(item: Item): Promise<Verdict> {
    const { run, predictions } = this.#planning;
    const tried = await this.#try(item);
    const { verdict, after } = tried;
    if (item.type === CRD && after) run.schemas.learn(after);
    const notes = [...tried.notes];
    // A refused Reservation may fit after this apply. The annotator says whether it would.
    if (verdict.outcome === "unchanged" && after && item.type !== RESERVATION) {
      const context = { now: run.clock.now(), isPrerequisite: false, rule: item.readiness };
      const readiness = readinessOf(after, context);
      if (readiness.state === "failed") notes.push(`as it stands, it has failed: ${readiness.why}`);
    }
    predictions.set(item.id, { ...tried, ...(await differenceOf(item, tried, run)), notes });
    return verdict;
  }

  close(): Promise<void> {
    return this.#rehearsals.close();
  }

  async #try(item: Item): Promise<Omit<Prediction, keyof Difference>> {
    const { run, reserved, predictions } = this.#planning;
    const { resource, ref } = item;
    if (!resource) {
      if (!this.#aggregated.has(ref.apiVersion))
        throw run.catalog.unknownKind(ref.apiVersion, ref.kind);
      return unchecked(item);
    }
    const outcomes = (this.#foundations.get(item) ?? []).map(({ prerequisite, reason }) => {
      return { reason, outcome: predictions.get(prerequisite.id)?.verdict.outcome };
    });
    const isHomeless = outcomes.some((it) => it.reason === "namespace" && it.outcome === "created");
    const live = isHomeless ? undefined : await this.#read(item, resource);
    const step: Step = {
      item,
      resource,
      run,
      cluster: run.cluster,
      mode: "dry-run",
      isReserved: reserved.has(item),
    };
    const settle = (attempt: Promise<Converged>): Promise<Converged> =>
      attempt.catch(async (error) => {
        return { verdict: await explain(error, item, run), config: item.object, before: live };
      });

    const isUnsettled = outcomes.some(
      ({ outcome }) => outcome === "created" || outcome === "changed",
    );
    if ((isUnsettled || hasClientSideFields(live)) && (await this.#rehearsals.canStage(step))) {
      return {
        ...(await settle(this.#rehearsals.rehearse(step, live))),
        predicted: true,
        notes: [],
      };
    }
    if (isHomeless) return unchecked(item);
    return { ...(await settle(converge(step, live))), notes: [] };
  }

  /** An object may be there already in another version than the one that its CRD is about to add. */
  async #read(item: Item, planned: Resource): Promise<KubeObject | undefined> {
    const { run } = this.#planning;
    const { apiVersion, kind } = item.ref;
    const served =
      run.catalog.find(apiVersion, kind) ?? run.catalog.findPreferred(planned.group, kind);
    return served && run.reader.read(served, item.ref, callsAbout(item, run));
  }
}

/** Admission looks up a binding's role, and a Pod's service account. */
function isFoundation({ reason, dependent, prerequisite }: Edge<Item>): boolean {
  const isAccountOfPod = dependent.type === "Pod" && prerequisite.type === "ServiceAccount";
  return isAccountOfPod || reason === "namespace" || reason === "definition" || reason === "role";
}

function hasClientSideFields(live: KubeObject | undefined): boolean {
  const entries = live?.metadata.managedFields ?? [];
  return entries.some(({ manager }) => manager === "kubectl-client-side-apply");
}

function unchecked({ object }: Item): Omit<Prediction, keyof Difference> {
  const notes = ["it was not validated, since no definition of its kind could be read"];
  return { verdict: { outcome: "created" }, config: object, predicted: true, notes };
}
