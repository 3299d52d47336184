// The objects that decide what admission does with others, which a scratch cluster needs too.
import {
  ApiError,
  apiVersionOf,
  type Cluster,
  type KubeObject,
  type Resource,
  splitApiVersion,
} from "@slipway/client";
import { qualified } from "../../conventions/resources.js";
import { valueAt } from "../../conventions/value-at.js";
import { textAt } from "../objects/fields.js";

const GROUP = "admissionregistration.k8s.io";
const POLICY = "ValidatingAdmissionPolicy";
const BINDING = "ValidatingAdmissionPolicyBinding";

const CLUSTER_WIDE = [
  [GROUP, POLICY],
  [GROUP, BINDING],
  ["scheduling.k8s.io", "PriorityClass"],
  ["node.k8s.io", "RuntimeClass"],
  ["storage.k8s.io", "StorageClass"],
  ["networking.k8s.io", "IngressClass"],
] as const;
const NAMESPACED = ["LimitRange", "ResourceQuota"];
const KINDS = new Set(["Namespace", ...NAMESPACED, ...CLUSTER_WIDE.map(([, kind]) => kind)]);

export type Source = Readonly<{
  cluster: Cluster;
  signal: AbortSignal;
  catalog: { findPreferred(group: string, kind: string): Resource | undefined };
  schemas: { crdOf(resource: Resource): Promise<KubeObject | undefined> };
  /** Leaves Secrets unread, even as a policy's parameters. */
  sparesSecrets?: boolean;
  /** `namespace` is "" for a list of the whole cluster. */
  onUnread?(kind: string, namespace: string): void;
}>;

export const decidesAdmission = ({ kind }: KubeObject): boolean => KINDS.has(kind);
export const isPolicy = ({ kind }: KubeObject): boolean => kind === POLICY || kind === BINDING;

/** The group and kind of each policy's parameters. */
export function parameterKinds(objects: readonly KubeObject[]): [group: string, kind: string][] {
  const kinds = new Map<string, [string, string]>();
  for (const policy of objects.filter(({ kind }) => kind === POLICY)) {
    const paramKind = valueAt(policy, "spec", "paramKind");
    if (!paramKind) continue;
    const { group } = splitApiVersion(textAt(paramKind, "apiVersion"));
    const kind = textAt(paramKind, "kind");
    kinds.set(qualified(kind, group), [group, kind]);
  }
  return [...kinds.values()];
}

/** Undefined if the user may not read them. */
export async function list(
  { cluster, catalog, signal, sparesSecrets, onUnread }: Source,
  group: string,
  kind: string,
  selection: { namespace?: string; fieldSelector?: string } = {},
): Promise<KubeObject[] | undefined> {
  const resource = catalog.findPreferred(group, kind);
  if (!resource) return [];
  const unread = () => void onUnread?.(kind, selection.namespace ?? "");
  if (sparesSecrets && kind === "Secret") return unread();
  const apiVersion = apiVersionOf(resource);
  const options = { namespace: "", ...selection, signal };
  const objects: KubeObject[] = [];
  try {
    for await (const { items } of cluster.pages(resource, options)) {
      for (const item of items) objects.push({ ...item, apiVersion, kind } as KubeObject);
    }
    return objects;
  } catch (error) {
    if (error instanceof ApiError && [403, 404].includes(error.failure.code)) return unread();
    throw error;
  }
}

/** The target's classes and policies, and the parameters of those and of the input's policies. */
export async function readClusterWide(
  source: Source,
  input: readonly KubeObject[],
): Promise<KubeObject[]> {
  const lists = await Promise.all(CLUSTER_WIDE.map(([group, kind]) => list(source, group, kind)));
  let objects = lists.flatMap((items) => items ?? []);
  for (const [group, kind] of parameterKinds([...objects, ...input])) {
    const resource = source.catalog.findPreferred(group, kind);
    const parameters = await list(source, group, kind);
    const crd = resource && parameters?.length && (await source.schemas.crdOf(resource));
    // Without its parameters, a policy would refuse what the target accepts.
    if (!parameters) objects = objects.filter((it) => parameterKinds([it])[0]?.[1] !== kind);
    objects = [...objects, ...(crd ? [crd] : []), ...(parameters ?? [])];
  }
  return objects;
}

/** A Namespace of the target, with its limits and quotas. */
export async function readNamespace(source: Source, name: string): Promise<KubeObject[]> {
  const lists = await Promise.all([
    list(source, "", "Namespace", { fieldSelector: `metadata.name=${name}` }),
    ...NAMESPACED.map((kind) => list(source, "", kind, { namespace: name })),
  ]);
  return lists.flatMap((items) => items ?? []);
}
