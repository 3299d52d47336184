import { matchesSelector, type Selector } from "@slipway/bimultimap";
import { hasOrWildcard } from "../auth/rules.js";
import type {
  LabelSelector,
  MatchResources,
  NamedRuleWithOperations,
} from "../structs/generated/types.js";
import { readSelector } from "../validation/labels.js";
import type { Attributes, Facts, Version } from "./attributes.js";

type Target = Pick<Facts, "operation" | "versions" | "subresource" | "namespace">;
type Labels = Record<string, string> | undefined;

function matchesRule(rule: NamedRuleWithOperations, target: Target, version: Version): boolean {
  const scope = target.namespace === "" ? "Cluster" : "Namespaced";
  const isResource = (pattern: string): boolean => {
    const [plural = "", subresource = ""] = pattern.split("/");
    return (
      hasOrWildcard([plural], version.plural) && hasOrWildcard([subresource], target.subresource)
    );
  };
  return (
    hasOrWildcard(rule.operations, target.operation) &&
    hasOrWildcard(rule.apiGroups, version.group) &&
    hasOrWildcard(rule.apiVersions, version.version) &&
    hasOrWildcard([rule.scope ?? "*"], scope) &&
    (rule.resources ?? []).some(isResource)
  );
}

/** The version in which the rules want to see a request. With no `name`, any name will do. */
export function versionFor(
  rules: readonly NamedRuleWithOperations[] | undefined,
  matchPolicy: string | undefined,
  target: Target,
  name?: string,
): Version | undefined {
  const named = (rules ?? []).filter(
    ({ resourceNames }) => name === undefined || (resourceNames?.includes(name) ?? true),
  );
  const [own, ...others] = target.versions;
  if (named.some((rule) => matchesRule(rule, target, own))) return own;
  if (matchPolicy === "Exact") return undefined;
  return named.flatMap((rule) => others.filter((it) => matchesRule(rule, target, it)))[0];
}

const selectors = new WeakMap<LabelSelector, Selector | undefined>();

export function selects(given: LabelSelector | undefined, labels: Labels): boolean {
  if (!given?.matchLabels && !given?.matchExpressions) return true;
  if (!selectors.has(given)) selectors.set(given, readSelector(given));
  const selector = selectors.get(given);
  return selector !== undefined && matchesSelector(selector, labels);
}

/** The namespace selector passes whatever is cluster-scoped, apart from a Namespace itself. */
export function matchesSelectors(
  match: MatchResources,
  attributes: Attributes,
  namespaceLabels: Labels,
): boolean {
  const { object, old, storage, namespace } = attributes;
  const isNamespace = storage === "namespaces";
  const labels = isNamespace ? (object ?? old)?.metadata.labels : namespaceLabels;
  if ((isNamespace || namespace !== "") && !selects(match.namespaceSelector, labels)) return false;
  return [object, old].some((it) => it && selects(match.objectSelector, it.metadata.labels));
}
