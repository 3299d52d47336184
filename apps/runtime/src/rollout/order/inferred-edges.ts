import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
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
import { podLabelsOf, podSelectorOf, selectAmong } from "../objects/pods.js";
import { objectsNamedBy } from "../objects/references.js";
import { edgesOfKinds } from "../traits/traits.js";
import { isWebhookConfiguration } from "./webhooks.js";

/** The order that single objects imply. Where two edges contradict, the earlier counts. */
export function inferEdges<M extends Member>(members: ReadonlyMap<string, M>): Edge<M>[] {
  const all = [...members.values()];
  const edges: Edge<M>[] = [];
  function add(dependent: M, prerequisite: M | undefined, reason: EdgeReason): void {
    if (prerequisite) edges.push({ dependent, prerequisite, reason });
  }
  const ofType = (wanted: string) => all.filter(({ type }) => type === wanted);
  const crds = new Map(ofType(CRD).map((it) => [definedType(it), it]));
  const apiServices = new Map(ofType(API_SERVICE).map((it) => [servedVersion(it), it]));
  const ownEdges = edgesOfKinds(members);

  for (const member of all) {
    add(member, members.get(namespaceId(member.ref.namespace)), "namespace");
    add(member, crds.get(member.type), "definition");
    for (const named of objectsNamedBy(member)) {
      const found = members.get(idOf(named)) ?? members.get(idOf({ ...named, namespace: "" }));
      const isRole = named.kind === "Role" || named.kind === "ClusterRole";
      add(member, found, isRole ? "role" : "reference");
    }
    for (const edge of ownEdges(member)) edges.push(edge);
  }

  const extensions = all.filter((it) => it.type === API_SERVICE || isWebhookConfiguration(it));
  const selectPods = selectAmong(extensions.length > 0 ? all : [], podLabelsOf);
  for (const extension of extensions) {
    for (const backend of backendsOf(extension)) {
      const namespace = textAt(backend, "namespace");
      const name = textAt(backend, "name");
      const service = members.get(idOf({ group: "", kind: "Service", namespace, name }));
      const workloads = selectPods(service && podSelectorOf(service), namespace);
      for (const prerequisite of [service, ...workloads]) add(extension, prerequisite, "backend");
    }
  }
  for (const member of all) add(member, apiServices.get(member.ref.apiVersion), "backend");
  return edges;
}

function backendsOf({ object }: Member): (JsonValue | undefined)[] {
  const hooks = listAt(object, "webhooks").map((it) => valueAt(it, "clientConfig", "service"));
  return [valueAt(object, "spec", "service"), ...hooks];
}
