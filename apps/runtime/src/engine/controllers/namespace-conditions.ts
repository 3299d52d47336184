// What people read to learn why a namespace is stuck, in Kubernetes' words.
import { type Condition, conditionOf, type KubeObject } from "@slipway/client";
import { valueAt } from "../../conventions/value-at.js";
import type { NamespaceContents } from "./namespace-contents.js";

type Wording = readonly [reason: string, message: string];

/** Each condition as it reads while it is false. Discovery and parsing cannot fail here. */
const ALL_WELL: Readonly<Record<string, Wording>> = {
  NamespaceDeletionDiscoveryFailure: [
    "ResourcesDiscovered",
    "All resources successfully discovered",
  ],
  NamespaceDeletionGroupVersionParsingFailure: [
    "ParsedGroupVersions",
    "All legacy kube types successfully parsed",
  ],
  NamespaceDeletionContentFailure: [
    "ContentDeleted",
    "All content successfully deleted, may be waiting on finalization",
  ],
  NamespaceContentRemaining: ["ContentRemoved", "All content successfully removed"],
  NamespaceFinalizersRemaining: [
    "ContentHasNoFinalizers",
    "All content-preserving finalizers finished",
  ],
};

function troublesOf(contents: NamespaceContents, failures: readonly string[]) {
  const resources = [...contents.resources].map(([storage, count]) => {
    return `${storage.includes(".") ? storage : `${storage}.`} has ${count} resource instances`;
  });
  const finalizers = [...contents.finalizers].map(([name, count]) => {
    return `${name} in ${count} resource instances`;
  });
  const trouble = (items: readonly string[], reason: string, lead: string): Wording | undefined =>
    items.length > 0 ? [reason, `${lead}: ${items.toSorted().join(", ")}`] : undefined;
  return {
    NamespaceDeletionContentFailure: trouble(
      failures,
      "ContentDeletionFailed",
      `Failed to delete all resource types, ${failures.length} remaining`,
    ),
    NamespaceContentRemaining: trouble(
      resources,
      "SomeResourcesRemain",
      "Some resources are remaining",
    ),
    NamespaceFinalizersRemaining: trouble(
      finalizers,
      "SomeFinalizersRemain",
      "Some content in the namespace has finalizers remaining",
    ),
  };
}

/** The namespace's conditions, with those of other writers kept. */
export function deletionConditions(
  namespace: KubeObject,
  contents: NamespaceContents,
  failures: readonly string[],
  now: string,
): Condition[] {
  const troubles: Record<string, Wording | undefined> = troublesOf(contents, failures);
  const ours = Object.entries(ALL_WELL).map(([type, allWell]): Condition => {
    const [reason, message] = troubles[type] ?? allWell;
    const status = troubles[type] ? "True" : "False";
    const old = conditionOf(namespace, type);
    const lastTransitionTime = (old?.status === status && old.lastTransitionTime) || now;
    return { type, status, lastTransitionTime, reason, message };
  });
  const existing = (valueAt(namespace, "status", "conditions") ?? []) as Condition[];
  return [...existing.filter(({ type }) => !Object.hasOwn(ALL_WELL, type)), ...ours];
}
