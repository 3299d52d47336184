// The requests that change one object. In a dry run they store nothing, and go as far as they can.
import { hasReason, type KubeObject, type ManagedFieldsEntry } from "@slipway/client";
import { callsAbout } from "../journal.js";
import { untilGone } from "../wait/until-gone.js";
import type { Step } from "./step.js";

function writeOptions({ item, mode, policy, context }: Step, dryRun = mode !== "write") {
  const beforeAttempt = mode === "write" && !dryRun ? policy.beforeWrite : undefined;
  return { ...callsAbout(item, context), fieldManager: policy.fieldManager, dryRun, beforeAttempt };
}

export function create(step: Step, config: KubeObject): Promise<KubeObject> {
  return step.context.cluster.apply(step.resource, config, writeOptions(step));
}

/** Undefined in a dry run, which would meet the old object. */
export async function createOnceGone(
  step: Step,
  live: KubeObject,
  config: KubeObject,
): Promise<KubeObject | undefined> {
  if (step.mode !== "write") return undefined;
  await untilGone(step.item, step.resource, live, step.context);
  return create(step, config);
}

/** Rejects unless a successor is fit to be stored, but for the name and addresses that the old object has. */
export async function trySuccessor(step: Step, config: KubeObject): Promise<void> {
  await step.context.cluster
    .create(step.resource, config, writeOptions(step, true))
    .catch((error) => {
      const isTaken = hasReason(error, "Invalid") && /already allocated/.test(error.message);
      if (!isTaken && !hasReason(error, "AlreadyExists")) throw error;
    });
}

export async function beginDeletion(step: Step, { metadata: { uid } }: KubeObject): Promise<void> {
  const options = { ...writeOptions(step), preconditions: { uid } };
  await step.context.cluster.delete(step.resource, step.item.ref, options).catch((error) => {
    if (!hasReason(error, "NotFound")) throw error;
  });
}

export type Update = Readonly<{
  config: KubeObject;
  force: boolean;
  adopted?: ManagedFieldsEntry[];
}>;

/** Undefined if a dry run cannot show the result, since the adoption before it was not stored. */
export async function update(
  step: Step,
  live: KubeObject,
  { config, force, adopted }: Update,
): Promise<KubeObject | undefined> {
  const { item, resource, mode } = step;
  const { cluster } = step.context;
  const options = writeOptions(step);
  if (adopted && mode === "dry-run") {
    await cluster.apply(resource, config, { ...options, force: true });
    return undefined;
  }
  let { resourceVersion = "" } = live.metadata;
  if (adopted) {
    const body = { metadata: { resourceVersion, managedFields: adopted } };
    const stored = await cluster.patch(
      resource,
      item.ref,
      { type: "merge", body },
      writeOptions(step, false),
    );
    resourceVersion = stored.metadata.resourceVersion ?? "";
  }
  if (!force) return cluster.apply(resource, config, options);
  // Only the conflicts that were seen, and will be reported, may be forced.
  const conditional = { ...config, metadata: { ...config.metadata, resourceVersion } };
  return cluster.apply(resource, conditional, { ...options, force });
}
