// A CronJob makes no Pod until its time comes, so a rehearsal runs one of its Jobs by hand.
import type { KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { valueAt } from "../../../conventions/value-at.js";
import type { Item } from "../../objects/member.js";

const MINUTE_MS = 60_000;

export function isCronJob({ type }: Item): boolean {
  return type === "CronJob.batch";
}

/** The Job that it would make at `now`, in epoch milliseconds. A suspended one makes none. */
export function jobOf(cronJob: KubeObject, now: number): KubeObject | undefined {
  if (valueAt(cronJob, "spec", "suspend") === true) return undefined;
  const template = valueAt(cronJob, "spec", "jobTemplate") as Partial<KubeObject>;
  const { labels = {}, annotations = {} } = template.metadata ?? {};
  const { namespace = "" } = cronJob.metadata;
  const name = `${cronJob.metadata.name}-${Math.floor(now / MINUTE_MS)}`;
  const metadata = { namespace, name, labels, annotations };
  return { apiVersion: "batch/v1", kind: "Job", metadata, spec: template.spec as JsonObject };
}

/** The `namespace/name` of a Pod's CronJob, going by how CronJobs name their Jobs. */
export function cronJobOf({ metadata }: KubeObject): string | undefined {
  const job = metadata.ownerReferences?.find(({ kind }) => kind === "Job");
  const name = /^(.+)-\d{8,}$/.exec(job?.name ?? "")?.[1];
  return name && `${metadata.namespace}/${name}`;
}
