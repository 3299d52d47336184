// Making room for a Pod by removing Pods of lower priority.
import { fromLabelSelector, matchesSelector } from "@slipway/bimultimap";
import type { PodDisruptionBudget } from "@slipway/client/kinds";
import { getOwn } from "@slipway/core";
import { findCondition } from "../../conventions/conditions.js";
import { type Filter, mismatch, type Rejection, summarize } from "./filters.js";
import type { Host } from "./fleet.js";
import type { Resident } from "./resident.js";

export const PREEMPTED = "PreemptionByScheduler";

/** The search ends at this many Nodes that would do, if one of them breaks no budget. */
const ENOUGH_CANDIDATES = 100;
const NOT_HELPFUL = mismatch("Preemption is not helpful for scheduling");
const NO_VICTIMS = mismatch("No preemption victims found for incoming pod");

export type BudgetsIn = (namespace: string) => readonly PodDisruptionBudget[];

/** `victims` has the most important first. `violations` counts those that a budget would keep. */
type Candidate = Readonly<{ host: Host; victims: readonly Resident[]; violations: number }>;

export type Preemption = Readonly<{
  /** "" if there is none. */
  nominatedNodeName: string;
  victims: readonly Resident[];
  /** Why there are no victims. */
  whyNoVictims?: string;
}>;

/** `rejections` has each Node, with the reason that the Pod does not fit there now. */
export function preempt(
  resident: Resident,
  rejections: ReadonlyMap<Host, Rejection>,
  filter: Filter,
  budgetsIn: BudgetsIn,
): Preemption {
  const ineligibility = whyIneligible(resident, rejections);
  if (ineligibility) {
    return {
      nominatedNodeName: resident.nominatedNodeName,
      victims: [],
      whyNoVictims: ineligibility,
    };
  }
  const failures: Rejection[] = [];
  let best: Candidate | undefined;
  let candidates = 0;
  for (const [host, { isCrowding }] of rejections) {
    const outcome = isCrowding ? victimsOn(host, resident, filter, budgetsIn) : NOT_HELPFUL;
    if ("reasons" in outcome) {
      failures.push(outcome);
      continue;
    }
    if (!best || byHarm(outcome, best) < 0) best = outcome;
    if (++candidates >= ENOUGH_CANDIDATES && best.violations === 0) break;
  }
  if (best) return { nominatedNodeName: best.host.name, victims: best.victims };
  return { nominatedNodeName: "", victims: [], whyNoVictims: summarize(failures) };
}

function whyIneligible(
  { pod, priority, nominatedNodeName }: Resident,
  rejections: ReadonlyMap<Host, Rejection>,
): string | undefined {
  if (pod.spec.preemptionPolicy === "Never") return "not eligible due to preemptionPolicy=Never.";
  const isLeavingVictim = (other: Resident) =>
    other.priority < priority &&
    other.isTerminating &&
    findCondition(other.pod.status.conditions, "DisruptionTarget")?.reason === PREEMPTED;
  for (const [{ name, residents }, { isCrowding }] of rejections) {
    if (name === nominatedNodeName && isCrowding && [...residents].some(isLeavingVictim)) {
      return "not eligible due to a terminating pod on the nominated node.";
    }
  }
  return undefined;
}

/** Takes all lesser Pods off the Node, and then puts back each that leaves enough room. */
function victimsOn(
  host: Host,
  { priority }: Resident,
  filter: Filter,
  budgetsIn: BudgetsIn,
): Candidate | Rejection {
  if (![...host.byPriority].some(([other]) => other < priority)) return NO_VICTIMS;
  const lesser = [...host.residents].filter((it) => it.priority < priority).sort(byImportance);
  const usage = host.usage.copy();
  const left = new Set(lesser);
  for (const { demand } of lesser) usage.remove(demand);
  const trial = { host, usage, joined: [], left };
  const rejection = filter(trial);
  if (rejection) return rejection;

  const guarded = beyondBudgets(lesser, budgetsIn);
  for (const other of new Set([...guarded, ...lesser])) {
    usage.add(other.demand);
    left.delete(other);
    if (!filter(trial)) continue;
    usage.remove(other.demand);
    left.add(other);
  }
  const victims = [...left].sort(byImportance);
  return { host, victims, violations: guarded.filter((it) => left.has(it)).length };
}

/** The Pods that their budgets would no longer allow to go, if all went in this order. */
function beyondBudgets(residents: readonly Resident[], budgetsIn: BudgetsIn): Resident[] {
  const allowances = new Map<PodDisruptionBudget, number>();
  return residents.filter((resident) => {
    let isBeyond = false;
    for (const budget of budgetsIn(resident.namespace)) {
      if (!wouldCharge(budget, resident)) continue;
      const remaining = (allowances.get(budget) ?? budget.status?.disruptionsAllowed ?? 0) - 1;
      allowances.set(budget, remaining);
      isBeyond ||= remaining < 0;
    }
    return isBeyond;
  });
}

function wouldCharge({ spec, status }: PodDisruptionBudget, { name, pod }: Resident): boolean {
  const selector = fromLabelSelector(spec?.selector);
  const isCharged = getOwn(status?.disruptedPods ?? {}, name) !== undefined;
  // To the scheduler, unlike to an eviction, an empty selector matches no Pod.
  const isEmpty = selector.requirements.length === 0;
  return !isCharged && !isEmpty && matchesSelector(selector, pod.metadata.labels);
}

/** A Pod that has not started counts as the youngest. */
function startOf({ pod }: Resident): number {
  return Date.parse(pod.status.startTime ?? "") || Number.MAX_SAFE_INTEGER;
}

function byImportance(a: Resident, b: Resident): number {
  return b.priority - a.priority || startOf(a) - startOf(b);
}

/** What a preemption costs, with the weightiest first. Lower is better. */
const HARMS: readonly ((candidate: Candidate) => number)[] = [
  ({ violations }) => violations,
  ({ victims: [first] }) => first?.priority ?? 0,
  // Priorities may be negative, and one more victim must never make the sum smaller.
  ({ victims }) => victims.reduce((sum, { priority }) => sum + priority + 2 ** 31, 0),
  ({ victims }) => victims.length,
  ({ victims: [first] }) => (first ? -startOf(first) : 0),
];

function byHarm(a: Candidate, b: Candidate): number {
  return HARMS.map((harm) => harm(a) - harm(b)).find((difference) => difference !== 0) ?? 0;
}
