// What a rehearsal cannot judge. It says so, and raises no alarm that may come of it.
import type { KubeObject } from "@slipway/client";
import { someOf } from "../../../conventions/text.js";
import { valueAt } from "../../../conventions/value-at.js";
import { listAt, textAt } from "../../objects/fields.js";
import type { Item } from "../../objects/member.js";
import { templateOf } from "../../objects/pod-template.js";
import { isCronJob } from "./cron-jobs.js";
import { judgesPods, type Reading } from "./read-target.js";

/** A claim that a quota or a policy refuses is refused whatever storage there is. */
const OF_STORAGE = /^(?!.*(forbidden|denied)).*(persistent ?volume|volume node affinity)/is;

/** By kind: the causes of a failure that lacking its objects would bring about. */
const SYMPTOMS: Readonly<Record<string, RegExp>> = {
  PriorityClass: /no PriorityClass with name/,
  RuntimeClass: /RuntimeClass .* not found/,
  LimitRange: /failed quota: .* must specify/,
  StorageClass: OF_STORAGE,
  PersistentVolume: OF_STORAGE,
  PersistentVolumeClaim: OF_STORAGE,
};

/** Fields of a Pod's spec that leave it waiting for a program which does not run in a rehearsal. */
const OUTSIDE_HELP = ["readinessGates", "schedulingGates", "resourceClaims"];

const JOB_CONTROLLER = "kubernetes.io/job-controller";
const MAX_NAMED = 10;

const listed = (names: readonly string[]): string => someOf(names, MAX_NAMED);

/** Why a failure with this cause may be the rehearsal's own doing, if it may. */
export function doubtAbout(item: Item, cause: string, unknown: ReadonlySet<string>) {
  const kind = [...unknown].find((it) => SYMPTOMS[it]?.test(cause));
  if (kind) return `it depends on the target's ${kind} objects, which are not known`;
  if (/forbidden|denied/i.test(cause)) return undefined;
  const job = isCronJob(item) ? valueAt(item.object, "spec", "jobTemplate") : item.object;
  const manager = textAt(job, "spec", "managedBy") || JOB_CONTROLLER;
  if (manager !== JOB_CONTROLLER) return `${manager} makes its Pods`;
  const pod = valueAt(templateOf(item), "spec");
  const scheduler = textAt(pod, "schedulerName") || "default-scheduler";
  if (scheduler !== "default-scheduler") return `the scheduler ${scheduler} places its Pods`;
  const field = OUTSIDE_HELP.find((it) => listAt(pod, it).length > 0);
  // A gate holds up a Pod that has been placed, or not yet tried.
  const isExplained = field === "resourceClaims" || !/nodes are available/.test(cause);
  return field && isExplained ? `its Pods have ${field}, which another program sees to` : undefined;
}

/** Each is a phrase to follow "leaves unchecked". */
export function gapsIn(reading: Reading, items: readonly Item[], hasNodes: boolean): string[] {
  const configurations = [...reading.webhookConfigurations, ...items.map(({ object }) => object)];
  const webhooks = new Set(
    configurations.filter(judgesPods).map(({ metadata }) => `${metadata.name}`),
  );
  const later = items.filter((it) => templateOf(it) && !hasController(it.object));
  return [
    ...(hasNodes ? [] : ["whether Pods find a Node, since no Nodes are known"]),
    ...unreadKinds(reading),
    ...(webhooks.size > 0 ? [`what webhooks do with Pods: ${listed([...webhooks])}`] : []),
    ...(later.length > 0 ? [`the Pods of ${listed(later.map(({ title }) => title))}`] : []),
  ];
}

/** One phrase for all the kinds that went unread for the same reason. */
function unreadKinds({ unread }: Reading): string[] {
  const kindsByReason = new Map<string, string[]>();
  for (const [kind, namespaces] of unread) {
    const where = namespaces.includes("") ? "across the cluster" : `in ${listed(namespaces)}`;
    const why = kind === "Secret" ? "is never copied" : `may not be read ${where}`;
    kindsByReason.set(why, [...(kindsByReason.get(why) ?? []), kind].sort());
  }
  return [...kindsByReason].map(([why, kinds]) => `what ${why}: ${kinds.join(", ")}`).sort();
}

function hasController({ apiVersion }: KubeObject): boolean {
  return ["v1", "apps/v1", "batch/v1"].includes(apiVersion);
}
