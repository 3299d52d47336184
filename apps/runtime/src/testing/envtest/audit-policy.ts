import type { RequestInfo } from "../../conventions/request-info.js";
import { readYaml } from "../../manifests/yaml/read-yaml.js";

type Names = readonly string[] | undefined;

type Rule = Readonly<{
  level: string;
  users: Names;
  userGroups: Names;
  verbs: Names;
  namespaces: Names;
  nonResourceURLs: Names;
  resources?: readonly Readonly<{ group?: string; resources: Names; resourceNames: Names }>[];
  omitStages: Names;
}>;

type AuditPolicy = Readonly<{ rules: readonly Rule[]; omitStages: Names }>;

export function parsePolicy(yaml: string): AuditPolicy {
  const policy = Object(readYaml(yaml)[0]?.value);
  if (policy.kind !== "Policy" || !Array.isArray(policy.rules) || policy.rules.length === 0) {
    throw new Error("it is not a Policy with rules.");
  }
  for (const [index, rule] of policy.rules.entries()) {
    if (rule?.level === "None" || rule?.level === "Metadata") continue;
    throw new Error(`rules[${index}].level is ${rule?.level}. Slipway has None and Metadata.`);
  }
  return policy;
}

/** Whether a request is recorded at a stage. The first rule that matches decides. */
export function isRecorded(policy: AuditPolicy, info: RequestInfo, stage: string): boolean {
  const rule = policy.rules.find((it) => matches(it, info));
  const isOmitted = policy.omitStages?.includes(stage) || rule?.omitStages?.includes(stage);
  return rule?.level === "Metadata" && !isOmitted;
}

/** An empty list covers everything. */
function listCovers(names: Names, ...values: string[]): boolean {
  return !names?.length || values.some((value) => names.includes(value));
}

function matches(rule: Rule, info: RequestInfo): boolean {
  const { user, verb, path, resource, subresource } = info;
  const isAsker =
    listCovers(rule.users, user.username) && listCovers(rule.userGroups, ...user.groups);
  if (!isAsker || !listCovers(rule.verbs, verb)) return false;
  const { namespaces, resources = [], nonResourceURLs: urls } = rule;
  if (!namespaces?.length && resources.length === 0) {
    const covers = (url: string) =>
      url.endsWith("*") ? path?.startsWith(url.slice(0, -1)) : path === url;
    return !urls?.length || urls.some(covers);
  }
  if (path !== undefined || !listCovers(namespaces, info.namespace)) return false;
  const exact = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  const isListed = resources.some(
    (it) =>
      (it.group ?? "") === info.group &&
      listCovers(it.resources, "*", `${resource}/*`, ...exact) &&
      listCovers(it.resourceNames, info.name),
  );
  return resources.length === 0 || isListed;
}
