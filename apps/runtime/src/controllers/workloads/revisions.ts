// The ControllerRevisions in which a StatefulSet or a DaemonSet keeps its Pod templates.
import { fromLabelSelector } from "@slipway/bimultimap";
import type { Kind, ObjectOf, Resource, Stored } from "@slipway/client";
import {
  ControllerRevision,
  type LabelSelector,
  type PodTemplateSpec,
} from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { isJsonObject, jsonEqual } from "@slipway/core";
import { canonicalJson } from "../../conventions/canonical-json.js";
import { create, patch, remove, type Write } from "../shared/actions.js";
import { claim, controllerReference, followChildren } from "../shared/children.js";
import { createdAt, sortedBy } from "./counting.js";
import { hashedName, type Templated } from "./template-hash.js";

/** On a Pod, it says which revision that was made from. */
export const REVISION_LABEL = "controller-revision-hash";

type LiveRevision = Stored<ObjectOf<typeof ControllerRevision>>;

type Owner = Templated &
  Readonly<{ spec: { selector: LabelSelector; revisionHistoryLimit?: number } }>;

export type RevisionFacts = Readonly<{
  /** Those that the owner controls, and the orphans that it selects. */
  revisions: readonly LiveRevision[];
  /** Whether any ControllerRevision of the namespace has this name. */
  isNameTaken: (name: string) => boolean;
}>;

export type History = Readonly<{
  /** The revision of the owner's template. */
  latest: Readonly<{ name: string; hash: string }>;
  /** The others, oldest first. */
  older: readonly LiveRevision[];
  collisionCount: number;
  /** What it takes for `latest` to be stored, under the highest number. */
  writes: readonly Write[];
}>;

export function selectorOf({ spec }: Owner) {
  return fromLabelSelector(spec.selector);
}

/** Requeues an owner when its revisions change, and gives the function that finds them. */
export function followRevisions<T extends Owner>(
  context: SetupContext,
  ownerKind: Resource,
): (owner: T) => RevisionFacts {
  const kind: Kind<Owner, unknown> = ownerKind;
  const revisionsOf = followChildren(context, kind, ControllerRevision, selectorOf);
  const cached = context.cache(ControllerRevision);
  return (owner) => ({
    revisions: revisionsOf(owner),
    isNameTaken: (name) => cached.get({ namespace: owner.metadata.namespace, name }) !== undefined,
  });
}

export function claimRevisions(kind: Resource, owner: Owner, { revisions }: RevisionFacts) {
  return claim([kind, owner], [ControllerRevision, revisions], selectorOf(owner));
}

/** `hashLabel` is where this kind of owner puts a revision's hash. */
export function historyOf(
  owner: Owner,
  { revisions, isNameTaken }: RevisionFacts,
  hashLabel: string,
): History {
  const sorted = sortedBy(revisions, (stored) => [stored.revision, createdAt(stored)]);
  // A strategic merge patch, which `kubectl rollout undo` sends as it is.
  const data = { spec: { template: { ...owner.spec.template, $patch: "replace" } } };
  const match = sorted.findLast((stored) => jsonEqual(stored.data, data));
  const older = sorted.filter((stored) => stored !== match);
  const revision = (older.at(-1)?.revision ?? 0) + 1;

  if (match) {
    const { name, labels } = match.metadata;
    const isRollback = match.revision < revision;
    return {
      latest: { name, hash: labels?.[hashLabel] ?? name },
      older,
      collisionCount: owner.status.collisionCount ?? 0,
      writes: isRollback ? [patch(ControllerRevision, match, { revision })] : [],
    };
  }
  const { name, hash, collisionCount } = hashedName(owner, isNameTaken);
  const metadata = {
    name,
    namespace: owner.metadata.namespace,
    labels: { ...owner.spec.template.metadata?.labels, [hashLabel]: hash },
    annotations: owner.metadata.annotations,
    ownerReferences: [controllerReference(owner)],
  };
  // kubectl compares these bytes with those of a patch that it makes itself.
  const draft = { metadata, revision, data: JSON.parse(canonicalJson(data)) };
  const writes = owner.metadata.deletionTimestamp ? [] : [create(ControllerRevision, draft)];
  return { latest: { name, hash }, older, collisionCount, writes };
}

export function templateIn({ data }: LiveRevision): PodTemplateSpec | undefined {
  const template = isJsonObject(data) && isJsonObject(data.spec) && data.spec.template;
  return isJsonObject(template) ? template : undefined;
}

/** Deletes the oldest of the `unused` revisions, until `kept` and the rest are within the limit. */
export function pruneRevisions(owner: Owner, unused: readonly LiveRevision[], kept = 0): Write[] {
  const limit = owner.spec.revisionHistoryLimit ?? -1;
  const excess = limit < 0 ? 0 : Math.max(0, unused.length + kept - limit);
  return unused
    .slice(0, excess)
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((stored) => remove(ControllerRevision, stored));
}
