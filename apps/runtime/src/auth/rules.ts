import type { RequestInfo } from "../conventions/request-info.js";
import type { PolicyRule } from "../structs/generated/types.js";

type Action = Omit<RequestInfo, "user" | "namespace">;

/** Whether a list of a rule has the item, or a wildcard. */
export const hasOrWildcard = (list: readonly string[] | null | undefined, item: string): boolean =>
  list?.some((it) => it === "*" || it === item) ?? false;

function coversPath(pattern: string, path: string): boolean {
  return (
    pattern === path || (pattern.endsWith("*") && path.startsWith(pattern.replace(/\*+$/, "")))
  );
}

export function allows(rule: PolicyRule, action: Action): boolean {
  const { verb, group, resource, subresource, name, path } = action;
  if (!hasOrWildcard(rule.verbs, verb)) return false;
  if (path !== undefined) return rule.nonResourceURLs?.some((it) => coversPath(it, path)) ?? false;
  const spellings = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  return (
    hasOrWildcard(rule.apiGroups, group) &&
    spellings.some((it) => hasOrWildcard(rule.resources, it)) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(name))
  );
}

/** Each single thing that a rule grants. A wildcard stays one, and only a wildcard covers it. */
function* actionsOf(rule: PolicyRule): Generator<Action> {
  const verbs = rule.verbs ?? [];
  for (const group of rule.apiGroups ?? []) {
    for (const combined of rule.resources ?? []) {
      const [resource = "", ...rest] = combined.split("/");
      for (const verb of verbs) {
        for (const name of rule.resourceNames ?? [""]) {
          yield { verb, group, resource, subresource: rest.join("/"), name };
        }
      }
    }
  }
  for (const path of rule.nonResourceURLs ?? []) {
    for (const verb of verbs)
      yield { verb, group: "", resource: "", subresource: "", name: "", path };
  }
}

/** Enough to refuse, and to show why. */
const MAX_MISSING = 1000;

/** What `wanted` grants beyond `held`, as the lines of Kubernetes' refusal. */
export function missingRights(
  held: readonly PolicyRule[],
  wanted: readonly PolicyRule[],
): string[] {
  const verbsBySubject = new Map<string, string[]>();
  const list = (label: string, ...items: string[]) =>
    `${label}:[${items.map((it) => JSON.stringify(it)).join(" ")}]`;
  const lines = new Set<string>();
  for (const rule of wanted) {
    for (const action of actionsOf(rule)) {
      if (verbsBySubject.size + lines.size >= MAX_MISSING) break;
      if (held.some((it) => allows(it, action))) continue;
      const { verb, group, resource, subresource, name, path } = action;
      if (path !== undefined) {
        lines.add(`{${list("NonResourceURLs", path)}, ${list("Verbs", verb)}}`);
        continue;
      }
      const combined = subresource ? `${resource}/${subresource}` : resource;
      const names = name ? [list("ResourceNames", name)] : [];
      const subject = [list("APIGroups", group), list("Resources", combined), ...names].join(", ");
      verbsBySubject.set(subject, [...(verbsBySubject.get(subject) ?? []), verb]);
    }
  }
  for (const [subject, verbs] of verbsBySubject)
    lines.add(`{${subject}, ${list("Verbs", ...verbs)}}`);
  return [...lines].sort();
}
