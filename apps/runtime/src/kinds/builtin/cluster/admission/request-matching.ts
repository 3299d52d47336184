// How webhooks and policies say which requests they are for.
import type {
  MatchCondition,
  MatchResources,
  NamedRuleWithOperations,
} from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { validateSelector } from "../../../../validation/labels.js";
import { pathSegment, qualifiedName } from "../../../../validation/names.js";

export const FAILURE_POLICIES = ["Fail", "Ignore"];

const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
const MAX_CONDITIONS = 64;

export function defaultMatching(match: MatchResources): void {
  match.matchPolicy ??= "Equivalent";
  match.namespaceSelector ??= {};
  match.objectSelector ??= {};
}

export function validateMatching(match: MatchResources, field: Field): void {
  field.at("matchPolicy").oneOf(match.matchPolicy, ["Equivalent", "Exact"]);
  validateSelector(match.namespaceSelector, field.at("namespaceSelector"));
  validateSelector(match.objectSelector, field.at("objectSelector"));
  field.each("resourceRules", match.resourceRules, validateRule);
  field.each("excludeResourceRules", match.excludeResourceRules, validateRule);
}

const WILDCARD_LISTS = [
  ["operations", "operations"],
  ["apiGroups", "API groups"],
  ["apiVersions", "API versions"],
] as const;

export function validateRule(rule: NamedRuleWithOperations, field: Field): void {
  for (const [name, noun] of WILDCARD_LISTS) {
    const list = rule[name] ?? [];
    field.at(name).present(list);
    if (list.length > 1 && list.includes("*"))
      field.at(name).invalid(list, `if '*' is present, must not specify other ${noun}`);
  }
  field.each("operations", rule.operations, (operation, item) => item.oneOf(operation, OPERATIONS));
  field.each("apiVersions", rule.apiVersions, (version, item) => item.present(version));
  validateResources(rule.resources ?? [], field.at("resources"));
  const names = new Set<string>();
  field.each("resourceNames", rule.resourceNames, (name, item) => {
    item.follows(name, pathSegment);
    item.unique(name, names);
  });
  field.at("scope").oneOf(rule.scope, ["*", "Cluster", "Namespaced"]);
}

/** No entry may repeat what a wildcard says. */
function validateResources(resources: string[], field: Field): void {
  const earlier = new Set<string>();
  field.present(resources);
  for (const [index, entry] of resources.entries()) {
    const [, resource, subresource] = /^([^/]*)\/(.*)$/s.exec(entry) ?? [];
    const wildcards = resource === undefined ? [] : [`${resource}/*`, `*/${subresource}`];
    field.item(index).present(entry);
    for (const wildcard of wildcards.filter((it) => earlier.has(it)))
      field.item(index).invalid(entry, `if '${wildcard}' is present, must not specify ${entry}`);
    earlier.add(entry);
  }
  if (resources.length > 1 && earlier.has("*/*"))
    field.invalid(resources, "if '*/*' is present, must not specify other resources");
  // Kubernetes looks only at the last entry that has no subresource.
  const last = resources.findLast((entry) => entry && !entry.includes("/"));
  if (earlier.has("*") && last !== "*") {
    const detail = "if '*' is present, must not specify other resources without subresources";
    field.invalid(resources, detail);
  }
}

export function validateConditions(conditions: MatchCondition[] | undefined, field: Field): void {
  const names = new Set<string>();
  field.at("matchConditions").atMostItems(conditions, MAX_CONDITIONS);
  field.each("matchConditions", conditions, ({ name, expression }, item) => {
    item.at("expression").present(expression.trim());
    item.at("name").needs(name, qualifiedName);
    if (name) item.at("name").unique(name, names);
  });
}
