import type { JsonValue } from "@slipway/core";
import { splitApiVersion, valueAt } from "../../cluster/object.js";
import type { Edge, EdgeReason } from "../objects/edge.js";
import { listAt, textAt } from "../objects/fields.js";
import {
  API_SERVICE,
  CRD,
  definedType,
  idOf,
  type Member,
  namespaceId,
  servedVersion,
} from "../objects/member.js";
import { podLabelsOf, podSelectorOf, referencesOf, selectAmong } from "../objects/pods.js";
import { edgesOfKinds } from "../traits/traits.js";

const RBAC = "rbac.authorization.k8s.io";
const WEBHOOKS = /^(Mutating|Validating)WebhookConfiguration\.admissionregistration\.k8s\.io$/;

/** The order that the objects themselves imply. Where two edges contradict, the earlier counts. */
export function inferEdges<M extends Member>(members: ReadonlyMap<string, M>): Edge<M>[] {
  const all = [...members.values()];
  const edges: Edge<M>[] = [];
  function add(dependent: M, prerequisite: M | undefined, reason: EdgeReason): void {
    if (prerequisite) edges.push({ dependent, prerequisite, reason });
  }
  const find = (group: string, kind: string, namespace: string, name: string) =>
    members.get(idOf({ group, kind, namespace, name }));
  const crds = new Map(all.filter(({ type }) => type === CRD).map((it) => [definedType(it), it]));
  const ownEdges = edgesOfKinds(members);

  for (const member of all) {
    const { object, type, ref } = member;
    add(member, members.get(namespaceId(ref.namespace)), "namespace");
    add(member, crds.get(type), "definition");
    if (type.endsWith(`Binding.${RBAC}`)) {
      const kind = textAt(object, "roleRef", "kind");
      const namespace = kind === "Role" ? ref.namespace : "";
      add(member, find(RBAC, kind, namespace, textAt(object, "roleRef", "name")), "role");
    }
    for (const { kind, name } of referencesOf(member)) {
      add(member, find("", kind, ref.namespace, name), "reference");
    }
    for (const edge of ownEdges(member)) edges.push(edge);
  }

  const extensions = all.filter(({ type }) => type === API_SERVICE || WEBHOOKS.test(type));
  const selectPods = selectAmong(extensions.length > 0 ? all : [], podLabelsOf);
  for (const extension of extensions) {
    for (const backend of backendsOf(extension)) {
      const namespace = textAt(backend, "namespace");
      const service = find("", "Service", namespace, textAt(backend, "name"));
      const workloads = selectPods(service && podSelectorOf(service), namespace);
      for (const prerequisite of [service, ...workloads]) add(extension, prerequisite, "backend");
    }
  }
  for (const extension of extensions) {
    const rules = listAt(extension.object, "webhooks").flatMap((it) => listAt(it, "rules"));
    const served = extension.type === API_SERVICE && servedVersion(extension);
    for (const member of all) {
      if (member.ref.apiVersion === served) add(member, extension, "backend");
      // Until its backend is up, a webhook would turn these objects away.
      if (rules.some((rule) => matchesRule(rule, member))) add(extension, member, "webhook");
    }
  }
  return edges;
}

function backendsOf({ object }: Member): (JsonValue | undefined)[] {
  const hooks = listAt(object, "webhooks").map((it) => valueAt(it, "clientConfig", "service"));
  return [valueAt(object, "spec", "service"), ...hooks];
}

function matchesRule(rule: JsonValue, { type, ref, resource }: Member): boolean {
  // A server never asks a webhook about a webhook configuration.
  if (WEBHOOKS.test(type)) return false;
  const lists = (field: string, ...accepted: string[]) =>
    listAt(rule, field).some((entry) => entry === "*" || accepted.includes(String(entry)));
  return (
    lists("apiGroups", splitApiVersion(ref.apiVersion).group) &&
    lists("resources", "*/*", resource?.plural ?? "*")
  );
}
