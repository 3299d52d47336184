import { formatQuantity, getOwn } from "@slipway/core";
import type { ResourceRequirements } from "../generated/types.js";
import { quantityOf } from "../structs/scalars.js";
import type { Field, TextRule } from "./field.js";
import { qualifiedName } from "./names.js";

export type ResourceList = Record<string, string>;

const CONTAINER_RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.*)$/;
const COUNTED_RESOURCE =
  /^(pods|resourcequotas|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$/;
const QUOTA_RESOURCE =
  /^((requests|limits)\.(cpu|memory|ephemeral-storage)|requests\.(storage|hugepages-.*))$/;

const isExtended = (name: string) => name.includes("/") && !name.includes("kubernetes.io/");
const isForContainers = (name: string) => CONTAINER_RESOURCE.test(name);
const isForQuotas = (name: string) =>
  isForContainers(name) || COUNTED_RESOURCE.test(name) || QUOTA_RESOURCE.test(name);

export const resourceName: TextRule = (name) => {
  const problems = qualifiedName(name);
  if (problems.length > 0 || name.includes("/") || name === "storage") return problems;
  return isForQuotas(name) ? [] : ["must be a standard resource type or fully qualified"];
};

function standardFor(purpose: string, isStandard: (name: string) => boolean): TextRule {
  return (name) => {
    if (isStandard(name)) return [];
    const extra = name.includes("/") ? [] : [`must be a standard resource for ${purpose}`];
    return [...resourceName(name), ...extra];
  };
}

export const containerResourceName = standardFor("containers", isForContainers);
export const quotaResourceName = standardFor("quota", isForQuotas);

export function compareQuantities(a: string, b: string): number {
  return Math.sign(Number(quantityOf(a).nano - quantityOf(b).nano));
}

/** In place. Kubernetes keeps amounts of resources to a thousandth. */
export function roundResources(list: ResourceList | undefined): void {
  for (const name in list) {
    const text = list[name] as string;
    if (!/[un]$|e-/.test(text)) continue;
    const { milli, format } = quantityOf(text);
    list[name] = formatQuantity({ milli }, format);
  }
}

export function validateResourceList(list: ResourceList | undefined, rule: TextRule, field: Field) {
  for (const name in list) {
    const text = list[name] as string;
    const item = field.item(name);
    item.follows(name, rule);
    if (text.startsWith("-")) item.invalid(text, "must be greater than or equal to 0");
    const isCount = isExtended(name) || COUNTED_RESOURCE.test(name);
    if (isCount && quantityOf(text).milli % 1000n !== 0n) item.invalid(text, "must be an integer");
  }
}

export function validateRequirements({ limits, requests }: ResourceRequirements, field: Field) {
  validateResourceList(limits, containerResourceName, field.at("limits"));
  validateResourceList(requests, containerResourceName, field.at("requests"));
  for (const name in requests) {
    const request = requests[name] as string;
    const limit = limits && getOwn(limits, name);
    const mustEqual = isExtended(name) || name.startsWith("hugepages-");
    if (limit === undefined) {
      if (mustEqual)
        field.at("limits").required("Limit must be set for non overcommitable resources");
      continue;
    }
    const order = compareQuantities(request, limit);
    if (mustEqual ? order !== 0 : order > 0) {
      const relation = mustEqual ? "equal to" : "less than or equal to";
      field.at("requests").invalid(request, `must be ${relation} ${name} limit of ${limit}`);
    }
  }
  const names = Object.keys({ ...limits, ...requests });
  const hasCompute = names.includes("cpu") || names.includes("memory");
  if (!hasCompute && names.some((name) => name.startsWith("hugepages-"))) {
    field.forbidden("HugePages require cpu or memory");
  }
}
