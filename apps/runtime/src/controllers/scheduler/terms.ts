// What a Pod says about other Pods, read once into selectors.
import {
  formatSelector,
  fromLabelSelector,
  type Labels,
  matchesSelector,
  NOTHING,
  type Selector,
} from "@slipway/bimultimap";
import type { PodAffinityTerm, TopologySpreadConstraint } from "@slipway/client/kinds";
import type { LivePod } from "../shared/pods.js";

/** The namespaces that are listed, and those that the selector matches. */
type Scope = Readonly<{ names: readonly string[]; selector: Selector }>;

/** Some Pods, and the Node label whose values are the domains in which they are counted. */
export type Term = Readonly<{
  /** Equal for terms that mean the same. */
  id: string;
  selector: Selector;
  /** A Pod's namespace must be in each. */
  scopes: readonly Scope[];
  topologyKey: string;
}>;

export type SpreadTerm = Term & Readonly<{ constraint: TopologySpreadConstraint }>;

export type Terms = Readonly<{
  affinity: readonly Term[];
  antiAffinity: readonly Term[];
  /** The weight is negative for anti-affinity. */
  preferred: readonly (Term & Readonly<{ weight: number }>)[];
  spread: readonly SpreadTerm[];
}>;

export type NamespaceLabels = (namespace: string) => Labels | undefined;

const NO_TERMS: Terms = { affinity: [], antiAffinity: [], preferred: [], spread: [] };

export function termsOf({ metadata: { namespace = "" }, spec }: LivePod): Terms {
  const { podAffinity: near, podAntiAffinity: far } = spec.affinity ?? {};
  if (!near && !far && !spec.topologySpreadConstraints) return NO_TERMS;

  const read = (term: PodAffinityTerm): Term => {
    const { labelSelector, namespaces, namespaceSelector, topologyKey } = term;
    const names = namespaces ?? (namespaceSelector ? [] : [namespace]);
    const scope = { names, selector: fromLabelSelector(namespaceSelector) };
    return termOf(fromLabelSelector(labelSelector), [scope], topologyKey);
  };
  const required = (side: typeof near) =>
    side?.requiredDuringSchedulingIgnoredDuringExecution?.map(read) ?? [];
  const preferred = (side: typeof near, sign: number) =>
    side?.preferredDuringSchedulingIgnoredDuringExecution?.map(({ podAffinityTerm, weight }) => ({
      ...read(podAffinityTerm),
      weight: sign * weight,
    })) ?? [];
  const spread = spec.topologySpreadConstraints?.map((constraint) => {
    const term = read(constraint);
    // Here, unlike elsewhere, an empty selector counts no Pod.
    const selector = term.selector.requirements.length > 0 ? term.selector : NOTHING;
    return { ...termOf(selector, term.scopes, term.topologyKey), constraint };
  });
  return {
    affinity: jointly(required(near)),
    antiAffinity: required(far),
    preferred: [...preferred(near, 1), ...preferred(far, -1)],
    spread: spread ?? [],
  };
}

function termOf(selector: Selector, scopes: readonly Scope[], topologyKey: string): Term {
  const id = JSON.stringify([formatSelector(selector), scopes, topologyKey]);
  return { id, selector, scopes, topologyKey };
}

/** For required affinity, Kubernetes counts only the Pods that match all the terms at once. */
function jointly(terms: readonly Term[]): Term[] {
  const requirements = terms
    .flatMap(({ selector }) => selector.requirements)
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  const selector = terms.some((it) => it.selector.matchesNothing) ? NOTHING : { requirements };
  const scopes = terms.flatMap((term) => term.scopes);
  return terms.map(({ topologyKey }) => termOf(selector, scopes, topologyKey));
}

export function allTerms({ affinity, antiAffinity, preferred, spread }: Terms): Term[] {
  return [...affinity, ...antiAffinity, ...preferred, ...spread];
}

export function coversNamespace(term: Term, namespace: string, labelsOf: NamespaceLabels): boolean {
  return term.scopes.every(
    ({ names, selector }) =>
      names.includes(namespace) || matchesSelector(selector, labelsOf(namespace)),
  );
}

export function selectsPod(term: Term, { metadata }: LivePod, labelsOf: NamespaceLabels): boolean {
  return (
    matchesSelector(term.selector, metadata.labels) &&
    coversNamespace(term, metadata.namespace ?? "", labelsOf)
  );
}
