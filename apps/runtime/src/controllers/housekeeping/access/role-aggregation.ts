import { fromLabelSelector, matchesSelector } from "@slipway/bimultimap";
import { ClusterRole, type PolicyRule } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { NOTHING_TO_DO, patch, saysTheSame } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";

/** The rules of the roles that one selects, directly or through others: by name, and each once. */
export function aggregatedRules(root: ClusterRole, all: readonly ClusterRole[]): PolicyRule[] {
  const nameOf = ({ metadata }: ClusterRole): string => metadata.name ?? "";
  const visited = new Set<ClusterRole>();
  const rules = new Map<string, PolicyRule>();

  function visit(role: ClusterRole): void {
    if (visited.has(role)) return;
    visited.add(role);
    if (!role.aggregationRule) {
      for (const rule of role.rules ?? []) rules.set(identityOf(rule), rule);
    }
    for (const given of role.aggregationRule?.clusterRoleSelectors ?? []) {
      const selector = fromLabelSelector(given);
      const selected = all.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
      selected.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1)).forEach(visit);
    }
  }
  visit(root);
  return [...rules.values()];
}

function identityOf({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule) {
  return JSON.stringify([verbs, apiGroups, resources, resourceNames, nonResourceURLs]);
}

export function roleAggregationController(): Controller {
  const name = "clusterrole-aggregation-controller";
  return decidingByKey({
    name,
    fieldManager: name,
    reads: [ClusterRole],
    decider({ cache, enqueue }) {
      const roles = cache(ClusterRole);
      const aggregating = new Set<string>();
      roles.subscribe(({ key, current }) => {
        if (current?.aggregationRule) aggregating.add(key);
        else aggregating.delete(key);
        for (const concerned of aggregating) enqueue(concerned);
      });
      return (key) => {
        const role = roles.get(key);
        if (!role?.aggregationRule) return NOTHING_TO_DO;
        const rules = aggregatedRules(role, [...roles.values()]);
        if (saysTheSame(role.rules, rules)) return NOTHING_TO_DO;
        return { actions: [patch(ClusterRole, role, { rules })] };
      };
    },
  });
}
