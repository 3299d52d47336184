import type { KubeObject } from "@slipway/client";
import type { Hook, Installation } from "../installation.js";
import type { ClientConfig } from "../webhooks/registrations.js";
import type { Account } from "./roles.js";

const WRITES = ["CREATE", "UPDATE"] as const;

export type ConfigFor = (path: string) => ClientConfig;

export function crdsFor({ definitions, converting }: Installation, configFor: ConfigFor): object[] {
  return definitions.map(({ crd }) => {
    const path = converting.find((it) => it.crd === crd)?.path;
    if (!path) return crd;
    const webhook = { clientConfig: configFor(path), conversionReviewVersions: ["v1"] };
    return {
      ...crd,
      spec: { ...(crd.spec as KubeObject), conversion: { strategy: "Webhook", webhook } },
    };
  });
}

export function webhookConfigurationsFor(
  installation: Installation,
  account: Account,
  configFor: ConfigFor,
): object[] {
  const { webhookName: name, mutating, validating } = installation;
  const configuration = (
    kind: string,
    hooks: readonly Hook[],
    operationsOf: (hook: Hook) => readonly string[],
  ) => {
    if (hooks.length === 0) return [];
    const webhooks = hooks.map((hook) => ({
      name: hook.name,
      clientConfig: configFor(hook.path),
      rules: [ruleFor(hook, operationsOf(hook))],
      namespaceSelector: hook.hooks.namespaceSelector ?? usualNamespaces(hook, account.namespace),
      objectSelector: hook.hooks.objectSelector,
      failurePolicy: hook.hooks.failurePolicy ?? "Fail",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    }));
    const metadata = { name, labels: account.labels };
    return [{ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata, webhooks }];
  };
  return [
    ...configuration("MutatingWebhookConfiguration", mutating, () => WRITES),
    ...configuration(
      "ValidatingWebhookConfiguration",
      validating,
      ({ hooks }) => hooks.operations ?? WRITES,
    ),
  ];
}

/** Other versions are converted to this one before the call, since `matchPolicy` is `Equivalent`. */
function ruleFor({ kind }: Hook, operations: readonly string[]): object {
  return {
    apiGroups: [kind.group],
    apiVersions: [kind.version],
    resources: [kind.plural],
    operations,
  };
}

/** A webhook that is down must not keep its own Pods, or the cluster's, from starting. */
function usualNamespaces({ kind }: Hook, own: string): object | undefined {
  const isBuiltIn = !kind.group.includes(".") || kind.group.endsWith(".k8s.io");
  if (!isBuiltIn) return undefined;
  const values = [...new Set(["kube-system", own])];
  return { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values }] };
}
