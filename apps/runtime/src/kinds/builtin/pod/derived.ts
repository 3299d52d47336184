// What a Pod gains from its own labels and annotations.
import { getOwn, jsonEqual } from "@slipway/core";
import type { LabelSelector, Pod } from "../../../structs/generated/types.js";
import { Field } from "../../../validation/field.js";
import { APP_ARMOR, profileNamed } from "./annotations.js";
import { containersOf } from "./containers/each-container.js";
import { validateAppArmor } from "./spec/security.js";

export type KeyedTerm = {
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

/** Copies the annotation that came before `appArmorProfile` into that field, unless the Pod's own says the same. */
export function inheritAppArmor({ metadata: { annotations }, spec }: Pod): void {
  if (!annotations || spec.os?.name === "windows") return;
  for (const container of containersOf(spec)) {
    const profile = profileNamed(getOwn(annotations, APP_ARMOR + container.name) ?? "");
    const trial = new Field();
    if (!profile || !trial.passes(() => validateAppArmor(profile, trial))) continue;
    if (jsonEqual(profile, spec.securityContext?.appArmorProfile)) continue;
    container.securityContext ??= {};
    container.securityContext.appArmorProfile ??= profile;
  }
}
