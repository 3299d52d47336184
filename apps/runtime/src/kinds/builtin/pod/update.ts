// The little that may change in a Pod that exists.
import { jsonEqual } from "@slipway/core";
import type { NodeSelectorTerm, PodSpec, Toleration } from "../../../structs/generated/types.js";
import { equalExcept, type Field } from "../../../validation/field.js";
import { MAX_ID } from "./spec/security.js";

const CONTAINER_LISTS = ["containers", "initContainers"] as const;
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

const UPDATABLE = [
  "`spec.containers[*].image`",
  "`spec.initContainers[*].image`",
  "`spec.activeDeadlineSeconds`",
  "`spec.tolerations` (only additions to existing tolerations)",
  "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)",
];

export function validateSpecChange(spec: PodSpec, old: PodSpec, field: Field): void {
  const resized = CONTAINER_LISTS.find((list) => spec[list]?.length !== old[list]?.length);
  if (resized) {
    field.at(resized).forbidden("pod updates may not add or remove containers");
    return;
  }
  const deadline = spec.activeDeadlineSeconds;
  const oldDeadline = old.activeDeadlineSeconds;
  if (deadline !== undefined && (deadline < 0 || deadline > (oldDeadline ?? MAX_ID))) {
    field
      .at("activeDeadlineSeconds")
      .invalid(deadline, "must be less than or equal to previous value");
    return;
  }
  if (deadline === undefined && oldDeadline !== undefined) {
    field
      .at("activeDeadlineSeconds")
      .invalid(null, "must not update from a positive integer to nil value");
  }
  validateTolerationsKept(spec, old, field);
  const gates = new Set(old.schedulingGates?.map(({ name }) => name));
  const added = new Map(spec.schedulingGates?.map(({ name }, index) => [name, index]));
  for (const [name, index] of added) {
    if (gates.has(name)) continue;
    field
      .at("schedulingGates")
      .item(index)
      .at("name")
      .forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
  }
  if (gates.size > 0) validateNarrowing(spec, old, field);

  const free = [
    ...CONTAINER_LISTS,
    "activeDeadlineSeconds",
    "tolerations",
    "schedulingGates",
  ] as const;
  const whileGated = gates.size > 0 ? (["nodeSelector", "affinity"] as const) : [];
  const fixedParts = (pod: PodSpec) => [
    ...CONTAINER_LISTS.flatMap((list) => pod[list] ?? []).map(({ image: _, ...rest }) => rest),
    pod.affinity?.podAffinity ?? null,
    pod.affinity?.podAntiAffinity ?? null,
  ];
  if (
    equalExcept(spec, old, [...free, ...whileGated]) &&
    jsonEqual(fixedParts(spec), fixedParts(old))
  )
    return;
  field.forbidden(`pod updates may not change fields other than ${UPDATABLE.join(",")}`);
}

function validateTolerationsKept(spec: PodSpec, old: PodSpec, field: Field): void {
  const identify = ({ key, operator, value, effect }: Toleration) =>
    JSON.stringify([key, operator, value, effect]);
  const kept = new Set(spec.tolerations?.map(identify));
  if (old.tolerations?.some((toleration) => !kept.has(identify(toleration)))) {
    field
      .at("tolerations")
      .forbidden("existing toleration can not be modified except its tolerationSeconds");
  }
}

/** While a Pod is gated, the Nodes that it may run on can become fewer, but no others. */
function validateNarrowing(spec: PodSpec, old: PodSpec, field: Field): void {
  if (
    Object.entries(old.nodeSelector ?? {}).some(
      ([key, value]) => spec.nodeSelector?.[key] !== value,
    )
  ) {
    field
      .at("nodeSelector")
      .invalid(
        spec.nodeSelector,
        "only additions to spec.nodeSelector are allowed (no mutations or deletions)",
      );
  }
  const termsOf = (pod: PodSpec) => pod.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [];
  const [terms, oldTerms] = [termsOf(spec), termsOf(old)];
  const list = field.at(`affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`);
  if (oldTerms.length > 0 && terms.length !== oldTerms.length) {
    list.invalid(terms, "no additions/deletions to non-empty NodeSelectorTerms list are allowed");
    return;
  }
  for (const [index, oldTerm] of oldTerms.entries()) {
    const term = terms[index] ?? {};
    if (!onlyAddsTo(term, oldTerm))
      list.item(index).invalid(term, "only additions are allowed (no mutations or deletions)");
  }
}

/** An empty term matches no Node, so adding to it would widen it. */
function onlyAddsTo(term: NodeSelectorTerm, old: NodeSelectorTerm): boolean {
  if (Object.keys(old).length === 0) return Object.keys(term).length === 0;
  return (["matchExpressions", "matchFields"] as const).every((list) => {
    const before = old[list] ?? [];
    return jsonEqual(term[list]?.slice(0, before.length) ?? [], before);
  });
}
