import type { JsonObject } from "@slipway/core";
import type { Struct, StructField } from "../../structs/struct.js";
import { editOf, type Visit, visitors } from "../../structs/visit.js";
import { type ResourceList, roundResources } from "../../validation/resources.js";
import { policies } from "./cluster/admission/policies.js";
import { webhookKinds } from "./cluster/admission/webhooks.js";
import { configuration } from "./cluster/configuration.js";
import { devices } from "./cluster/devices.js";
import { events } from "./cluster/events.js";
import { extensions } from "./cluster/extensions.js";
import { flowControl } from "./cluster/flow-control.js";
import { limitRanges } from "./cluster/limit-ranges.js";
import { namespaces } from "./cluster/namespaces.js";
import { nodes } from "./cluster/nodes.js";
import { quotas } from "./cluster/quotas.js";
import { rbac } from "./cluster/rbac.js";
import { signingRequests } from "./cluster/signing-requests.js";
import { addressKinds } from "./network/addresses.js";
import { endpointKinds } from "./network/endpoints.js";
import { ingresses } from "./network/ingress.js";
import { networkPolicies } from "./network/policy.js";
import { services } from "./network/service.js";
import { podSpecs } from "./pod/defaults.js";
import { pods } from "./pod/pod.js";
import type { Group, Rules, Typed } from "./rules.js";
import { claims } from "./storage/claims.js";
import { storageClasses } from "./storage/classes.js";
import { csiKinds } from "./storage/csi.js";
import { volumes } from "./storage/volumes.js";
import { autoscalers } from "./workloads/autoscaler.js";
import { controllerRevisions } from "./workloads/controller-revision.js";
import { daemonSets } from "./workloads/daemon-set.js";
import { disruptionBudgets } from "./workloads/disruption-budget.js";
import { cronJobs } from "./workloads/jobs/cron-job.js";
import { jobs } from "./workloads/jobs/job.js";
import { replicatedWorkloads } from "./workloads/replicas.js";
import { statefulSets } from "./workloads/stateful-set.js";

const GROUPS: readonly Group[] = [
  podSpecs,
  pods,
  replicatedWorkloads,
  statefulSets,
  daemonSets,
  controllerRevisions,
  jobs,
  cronJobs,
  autoscalers,
  disruptionBudgets,
  services,
  endpointKinds,
  ingresses,
  networkPolicies,
  configuration,
  namespaces,
  limitRanges,
  quotas,
  claims,
  volumes,
  storageClasses,
  csiKinds,
  events,
  rbac,
  webhookKinds,
  policies,
  extensions,
  nodes,
  signingRequests,
  flowControl,
  devices,
  addressKinds,
];

export function rulesOf({ name }: Struct): Rules<Typed> {
  return GROUPS.map(({ kinds }) => kinds?.[name]).find(Boolean) ?? {};
}

function editFields(
  struct: Struct,
  applies: (field: StructField) => boolean,
  edit: (value: JsonObject, name: string) => void,
): Visit[] {
  const fields = [...struct.fields.values()].filter(applies);
  return fields.map((field) => (value) => edit(value, field.name));
}

const isResourceList = ({ type }: StructField) =>
  type.shape === "map" && type.item.shape === "leaf" && type.item.name === "Quantity";

// Kubernetes rounds every list of resources, except a RuntimeClass's overhead.
export const defaulterOf = visitors((struct) => [
  ...GROUPS.map(({ defaults }) => defaults && editOf(defaults, struct)),
  ...editFields(
    struct,
    (field) => isResourceList(field) && struct.name !== "Overhead",
    (value, name) => roundResources(value[name] as ResourceList | undefined),
  ),
]);

const isKeptCollection = ({ type, isOmitted }: StructField) => "item" in type && !isOmitted;

/** Drops what a real server would not keep. Its storage has no empty lists, only absent ones. */
export const trimmerOf = visitors((struct) => [
  ...GROUPS.map(({ disabled }) => disabled && editOf(disabled, struct)),
  ...editFields(struct, isKeptCollection, (value, name) => {
    const collection = value[name];
    if (collection && Object.keys(collection).length === 0) value[name] = null;
  }),
]);
