// What a Pod gains from its own labels, annotations and containers.
import { formatQuantity, getOwn } from "@slipway/core";
import type { LabelSelector, Pod, PodSpec } from "../../generated/types.js";
import { quantityOf } from "../../structs/scalars.js";

const APP_ARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/";
const APP_ARMOR_TYPES = { "runtime/default": "RuntimeDefault", unconfined: "Unconfined" };
const LOCAL_PROFILE = "localhost/";

type KeyedTerm = {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
};

/** Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the Pod's own values. */
export function mergeLabelKeys({ metadata: { labels = {} }, spec }: Pod): void {
  const terms: KeyedTerm[] = [...(spec.topologySpreadConstraints ?? [])];
  for (const affinity of [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity]) {
    const preferred = affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    for (const term of affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [])
      terms.push(term);
    for (const { podAffinityTerm } of preferred) terms.push(podAffinityTerm);
  }
  for (const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } of terms) {
    for (const [operator, keys] of Object.entries({
      In: matchLabelKeys,
      NotIn: mismatchLabelKeys,
    })) {
      for (const key of keys) {
        const value = getOwn(labels, key);
        if (!labelSelector || value === undefined) continue;
        labelSelector.matchExpressions ??= [];
        labelSelector.matchExpressions.push({ key, operator, values: [value] });
      }
    }
  }
}

/** Copies the annotation that came before `appArmorProfile` into that field. */
export function inheritAppArmor({ metadata: { annotations }, spec }: Pod): void {
  if (!annotations) return;
  for (const container of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    const text = getOwn(annotations, APP_ARMOR_ANNOTATION + container.name) ?? "";
    const type = getOwn(APP_ARMOR_TYPES, text);
    if (!type && !text.startsWith(LOCAL_PROFILE)) continue;
    container.securityContext ??= {};
    container.securityContext.appArmorProfile ??= type
      ? { type }
      : { type: "Localhost", localhostProfile: text.slice(LOCAL_PROFILE.length) };
  }
}

/** A Pod with limits of its own requests what its containers do, or else those limits. */
export function defaultPodResources(spec: PodSpec): void {
  const { resources } = spec;
  if (!resources?.limits) return;
  for (const name of ["cpu", "memory"]) {
    const amount = resources.requests?.[name] ?? peakRequest(spec, name) ?? resources.limits[name];
    if (amount !== undefined) resources.requests = { ...resources.requests, [name]: amount };
  }
}

/** Init containers run one at a time, beside the sidecars that started before them. */
function peakRequest(
  { containers, initContainers = [] }: PodSpec,
  name: string,
): string | undefined {
  let format: ReturnType<typeof quantityOf>["format"] | undefined;
  let running = 0n;
  let peak = 0n;
  for (const [index, container] of [...initContainers, ...(containers ?? [])].entries()) {
    const text = container.resources.requests?.[name];
    if (text === undefined) continue;
    const quantity = quantityOf(text);
    const total = running + quantity.milli;
    format ??= quantity.format;
    if (total > peak) peak = total;
    if (index >= initContainers.length || container.restartPolicy === "Always") running = total;
  }
  return format && formatQuantity({ milli: peak }, format);
}
