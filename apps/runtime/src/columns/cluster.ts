import type * as Api from "../structs/generated/types.js";
import {
  AGE,
  boolean,
  integer,
  type Layouts,
  layout,
  NAME,
  NONE,
  redefine,
  since,
  text,
  UNSET,
  wide,
} from "./cells.js";

const sizeOf = (map: object = {}) => Object.keys(map).length;

function nodeStatus({ spec, status }: Api.Node): string {
  const ready = status.conditions?.findLast(({ type }) => type === "Ready");
  const readiness = ready?.status === "True" ? "Ready" : "NotReady";
  return `${ready ? readiness : "Unknown"}${spec.unschedulable ? ",SchedulingDisabled" : ""}`;
}

function nodeRoles({ metadata: { labels = {} } }: Api.Node): string {
  const roles = Object.keys(labels).map((key) => /^node-role\.kubernetes\.io\/(.+)/.exec(key)?.[1]);
  return (
    [...new Set([...roles, labels["kubernetes.io/role"]])].filter(Boolean).sort().join(",") || NONE
  );
}

const nodeAddress = (type: string) => (node: Api.Node) =>
  node.status.addresses?.find((address) => address.type === type)?.address ?? NONE;

const firstSeen = (event: Api.Event) => event.firstTimestamp ?? event.eventTime;

function eventSource({ source, reportingComponent, reportingInstance }: Api.Event): string {
  const instance = source.host ?? reportingInstance;
  return `${source.component ?? reportingComponent}${instance ? `, ${instance}` : ""}`;
}

function quotaText(
  { status: { hard = {}, used = {} } }: Api.ResourceQuota,
  wantsLimits: boolean,
): string {
  const names = Object.keys(hard).filter((name) => name.startsWith("limits.") === wantsLimits);
  return names.map((name) => `${name}: ${used[name] ?? "0"}/${hard[name]}`).join(", ");
}

function subjectsText({ subjects = [] }: Api.RoleBinding, wanted: string): string {
  const nameOf = ({ kind, namespace = "", name }: Api.RbacV1Subject) =>
    kind === "ServiceAccount" ? `${namespace}/${name}` : name;
  return subjects
    .filter(({ kind }) => kind === wanted)
    .map(nameOf)
    .join(", ");
}

const BINDING = layout<Api.RoleBinding>(
  NAME,
  text("Role", ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`),
  AGE,
  ...["User", "Group", "ServiceAccount"].map((kind) =>
    wide<Api.RoleBinding>(`${kind}s`, (binding) => subjectsText(binding, kind)),
  ),
);

const WEBHOOKS = layout<Api.ValidatingWebhookConfiguration>(
  NAME,
  integer("Webhooks", ({ webhooks }) => webhooks?.length ?? 0),
  AGE,
);

function availability({ status }: Api.APIService): string {
  const condition = status.conditions?.find(({ type }) => type === "Available");
  if (!condition) return "Unknown";
  return condition.status !== "True" && condition.reason
    ? `${condition.status} (${condition.reason})`
    : condition.status;
}

export const CLUSTER_LAYOUTS: Layouts = {
  ConfigMap: layout<Api.ConfigMap>(
    NAME,
    text("Data", ({ data, binaryData }) => sizeOf(data) + sizeOf(binaryData)),
    AGE,
  ),
  Secret: layout<Api.Secret>(
    NAME,
    text("Type", ({ type }) => type ?? ""),
    text("Data", ({ data }) => sizeOf(data)),
    AGE,
  ),
  ServiceAccount: layout<Api.ServiceAccount>(
    NAME,
    text("Secrets", ({ secrets }) => secrets?.length ?? 0),
    AGE,
  ),
  Namespace: layout<Api.Namespace>(
    NAME,
    text("Status", ({ status }) => status.phase ?? ""),
    AGE,
  ),
  ResourceQuota: layout<Api.ResourceQuota>(
    NAME,
    text("Request", (quota) => quotaText(quota, false)),
    text("Limit", (quota) => quotaText(quota, true)),
    AGE,
  ),
  Node: layout<Api.Node>(
    NAME,
    text("Status", nodeStatus),
    text("Roles", nodeRoles),
    AGE,
    text("Version", ({ status }) => status.nodeInfo.kubeletVersion),
    wide("Internal-IP", nodeAddress("InternalIP")),
    wide("External-IP", nodeAddress("ExternalIP")),
    wide("OS-Image", ({ status }) => status.nodeInfo.osImage || "<unknown>"),
    wide("Kernel-Version", ({ status }) => status.nodeInfo.kernelVersion || "<unknown>"),
    wide(
      "Container-Runtime",
      ({ status }) => status.nodeInfo.containerRuntimeVersion || "<unknown>",
    ),
  ),
  Event: layout<Api.Event>(
    text("Last Seen", (event, now) =>
      since(event.series?.lastObservedTime ?? event.lastTimestamp ?? firstSeen(event), now),
    ),
    text("Type", ({ type }) => type ?? ""),
    text("Reason", ({ reason }) => reason ?? ""),
    text(
      "Object",
      ({ involvedObject: { kind = "", name } }) => `${kind.toLowerCase()}${name ? `/${name}` : ""}`,
    ),
    wide("Subobject", ({ involvedObject }) => involvedObject.fieldPath ?? ""),
    wide("Source", eventSource),
    text("Message", ({ message }) => message?.trim() ?? ""),
    wide("First Seen", (event, now) => since(firstSeen(event), now)),
    wide("Count", ({ series, count }) => series?.count ?? count ?? 1),
    redefine(NAME, { priority: 1 }),
  ),
  RoleBinding: BINDING,
  ClusterRoleBinding: BINDING,
  Lease: layout<Api.Lease>(
    NAME,
    text("Holder", ({ spec }) => spec.holderIdentity ?? ""),
    AGE,
  ),
  PriorityClass: layout<Api.PriorityClass>(
    NAME,
    integer("Value", ({ value }) => value),
    boolean("Global-Default", ({ globalDefault }) => globalDefault ?? false),
    AGE,
    text("PreemptionPolicy", ({ preemptionPolicy }) => preemptionPolicy ?? ""),
  ),
  RuntimeClass: layout<Api.RuntimeClass>(
    NAME,
    text("Handler", ({ handler }) => handler),
    AGE,
  ),
  ValidatingWebhookConfiguration: WEBHOOKS,
  MutatingWebhookConfiguration: WEBHOOKS,
  ValidatingAdmissionPolicy: layout<Api.ValidatingAdmissionPolicy>(
    NAME,
    integer("Validations", ({ spec }) => spec.validations?.length ?? 0),
    text("ParamKind", ({ spec: { paramKind } }) =>
      paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : UNSET,
    ),
    AGE,
  ),
  ValidatingAdmissionPolicyBinding: layout<Api.ValidatingAdmissionPolicyBinding>(
    NAME,
    text("PolicyName", ({ spec }) => spec.policyName ?? ""),
    text("ParamRef", ({ spec: { paramRef } }) =>
      paramRef?.name ? `${paramRef.namespace ?? "*"}/${paramRef.name}` : UNSET,
    ),
    AGE,
  ),
  APIService: layout<Api.APIService>(
    NAME,
    text("Service", ({ spec: { service } }) =>
      service ? `${service.namespace}/${service.name}` : "Local",
    ),
    text("Available", availability),
    AGE,
  ),
  DeviceClass: layout(NAME, AGE),
  ResourceClaimTemplate: layout(NAME, AGE),
};
