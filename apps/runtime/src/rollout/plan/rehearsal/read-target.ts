// Reads what decides whether the rollout's Pods are admitted and placed. It never reads a Secret.
import type { KubeObject } from "@slipway/client";
import { Namespace } from "@slipway/client/kinds";
import { inParallel } from "../../../pool/in-parallel.js";
import { ruleLists, webhookRulesOf } from "../../objects/webhook-rules.js";
import { unlessDenied } from "../../target/schema-sources.js";
import { list, readClusterWide, type Source } from "../admission-objects.js";

const IN_EACH_NAMESPACE = [
  ["", "LimitRange"],
  ["", "ResourceQuota"],
  ["", "ServiceAccount"],
  ["", "PersistentVolumeClaim"],
  ["apps", "ReplicaSet"],
  ["apps", "ControllerRevision"],
  ["policy", "PodDisruptionBudget"],
] as const;
const WEBHOOK_KINDS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

export type Reading = Readonly<{
  objects: readonly KubeObject[];
  /** By kind: the namespaces in which it could not be read, with "" for the whole cluster. */
  unread: ReadonlyMap<string, readonly string[]>;
  webhookConfigurations: readonly KubeObject[];
}>;

/** `namespaces` are those in which the rollout has Pods or claims. */
export async function readTarget(
  target: Source,
  namespaces: readonly string[],
  input: readonly KubeObject[],
): Promise<Reading> {
  const unread = new Map<string, string[]>();
  const onUnread = (kind: string, namespace: string) =>
    unread.set(kind, [...(unread.get(kind) ?? []), namespace].sort());
  const source = { ...target, onUnread, sparesSecrets: true };
  const inEach = async (group: string, kind: string) => {
    const lists = await inParallel(namespaces, (namespace) =>
      list(source, group, kind, { namespace }),
    );
    return lists.flatMap((items) => items ?? []);
  };

  /** Those who may not list Namespaces may often still get their own. */
  async function readNamespaces(): Promise<KubeObject[]> {
    const all = await list(target, "", Namespace.kind);
    const read = async (name: string) =>
      target.cluster.get(Namespace, name, { signal: target.signal }).catch((error) => {
        unlessDenied(error);
        onUnread(Namespace.kind, name);
        return undefined;
      });
    return all ?? ((await inParallel(namespaces, read)).filter(Boolean) as KubeObject[]);
  }

  const [webhooks, ...lists] = await Promise.all([
    Promise.all(WEBHOOK_KINDS.map((kind) => list(source, "admissionregistration.k8s.io", kind))),
    readNamespaces(),
    readClusterWide(source, input),
    list(source, "", "Node"),
    list(source, "", "PersistentVolume"),
    list(source, "", "Pod").then((all) => all ?? inEach("", "Pod")),
    ...IN_EACH_NAMESPACE.map(([group, kind]) => inEach(group, kind)),
  ]);
  return {
    objects: lists.flatMap((items) => items ?? []),
    unread,
    webhookConfigurations: webhooks.flatMap((items) => items ?? []),
  };
}

/** Whether it configures a webhook that is asked about new Pods. */
export function judgesPods(configuration: KubeObject): boolean {
  if (!WEBHOOK_KINDS.includes(configuration.kind)) return false;
  return webhookRulesOf(configuration).some(
    (rule) =>
      ruleLists(rule, "apiGroups", "") &&
      ruleLists(rule, "resources", "pods", "*/*") &&
      ruleLists(rule, "operations", "CREATE"),
  );
}
