// What follows from a Pod's ordinal: its name, host name, labels and volumes.
import type { ObjectOf, Stored } from "@slipway/client";
import type { Pod, PodTemplateSpec, StatefulSet } from "@slipway/client/kinds";
import { type Announcements, normal, warning } from "../../shared/actions.js";
import { podFrom } from "../../shared/children.js";
import type { LivePod } from "../../shared/pods.js";
import { REVISION_LABEL } from "../revisions.js";
import { withLabels } from "../template-hash.js";

export type LiveStatefulSet = Stored<ObjectOf<typeof StatefulSet>>;

/** A ControllerRevision's name and what it holds. */
export type Revision = Readonly<{ name: string; template: PodTemplateSpec }>;

export const POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name";

/** The ordinals that should have a Pod: from `start`, up to but not including `end`. */
export function rangeOf({ spec }: LiveStatefulSet) {
  const start = spec.ordinals?.start ?? 0;
  return { start, end: start + (spec.replicas ?? 1) };
}

export function isInRange(set: LiveStatefulSet, ordinal: number): boolean {
  const { start, end } = rangeOf(set);
  return start <= ordinal && ordinal < end;
}

export function podName(set: LiveStatefulSet, ordinal: number): string {
  return `${set.metadata.name}-${ordinal}`;
}

/** Undefined if the Pod is not named as one of this set. */
export function ordinalOf(set: LiveStatefulSet, { metadata }: LivePod): number | undefined {
  const ordinal = Number(/\d+$/.exec(metadata.name)?.[0]);
  return ordinal >= 0 && metadata.name === podName(set, ordinal) ? ordinal : undefined;
}

/** A claim's name is this, a hyphen and the ordinal. */
export function claimPrefix(set: LiveStatefulSet, templateName = ""): string {
  return `${templateName}-${set.metadata.name}`;
}

export function revisionOf({ metadata }: LivePod): string | undefined {
  return metadata.labels?.[REVISION_LABEL];
}

export function identityLabels(set: LiveStatefulSet, ordinal: number): Record<string, string> {
  return { [POD_NAME_LABEL]: podName(set, ordinal), "apps.kubernetes.io/pod-index": `${ordinal}` };
}

export function podAt(
  set: LiveStatefulSet,
  ordinal: number,
  revision: Revision,
): Pick<Pod, "metadata" | "spec"> {
  const name = podName(set, ordinal);
  const labels = { ...identityLabels(set, ordinal), [REVISION_LABEL]: revision.name };
  const { metadata, spec } = podFrom(set, withLabels(revision.template, labels));
  const claimed = (set.spec.volumeClaimTemplates ?? []).map((template) => ({
    name: template.metadata.name ?? "",
    persistentVolumeClaim: { claimName: `${claimPrefix(set, template.metadata.name)}-${ordinal}` },
  }));
  const others = spec?.volumes?.filter((volume) => !claimed.some((it) => it.name === volume.name));
  const volumes = [...claimed, ...(others ?? [])];
  return {
    metadata: { ...metadata, name },
    spec: spec && { ...spec, hostname: name, subdomain: set.spec.serviceName, volumes },
  };
}

export function podEvents(
  set: LiveStatefulSet,
  verb: "Create" | "Update" | "Delete",
  ordinal: number,
): Required<Announcements> {
  const what = `${verb.toLowerCase()} Pod ${podName(set, ordinal)} in StatefulSet ${set.metadata.name}`;
  return {
    onSuccess: normal(set, `Successful${verb}`, `${what} successful`),
    onFailure: warning(set, `Failed${verb}`, `${what} failed error: {error}`),
  };
}
