import { formatQuantity, getOwn, parseQuantity } from "@slipway/core";
import { quantityOf } from "../conventions/amounts.js";
import type { ResourceRequirements } from "../structs/generated/types.js";
import type { Field, TextRule } from "./field.js";
import { qualifiedName } from "./names.js";

export type ResourceList = Record<string, string>;

const CONTAINER_RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.*)$/;
const COUNTED_RESOURCE =
  /^(pods|resourcequotas|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$/;
const QUOTA_RESOURCE =
  /^((requests|limits)\.(cpu|memory|ephemeral-storage)|requests\.(storage|hugepages-.*))$/;

const isNative = (name: string) => !name.includes("/") || name.includes("kubernetes.io/");
const isExtended = (name: string) =>
  !isNative(name) &&
  !name.startsWith("requests.") &&
  qualifiedName(`requests.${name}`).length === 0;
export const isHugePages = (name: string) => name.startsWith("hugepages-");
/** Whether a request may be below its limit. */
export const mayOvercommit = (name: string) => isNative(name) && !isHugePages(name);
const isForContainers = (name: string) => CONTAINER_RESOURCE.test(name);
export const isForQuotas = (name: string) =>
  isForContainers(name) || COUNTED_RESOURCE.test(name) || QUOTA_RESOURCE.test(name);

export const resourceName: TextRule = (name) => {
  const problems = qualifiedName(name);
  if (problems.length > 0 || name.includes("/") || name === "storage") return problems;
  return isForQuotas(name) ? [] : ["must be a standard resource type or fully qualified"];
};

function standardFor(purpose: string, isStandard: (name: string) => boolean): TextRule {
  return (name) => {
    if (isStandard(name) && !name.includes("hugepages-")) return [];
    const extra =
      name.includes("/") || isStandard(name) ? [] : [`must be a standard resource for ${purpose}`];
    return [...resourceName(name), ...extra];
  };
}

const forContainers = standardFor("containers", isForContainers);

export const containerResourceName: TextRule = (name) =>
  isNative(name) || isExtended(name)
    ? forContainers(name)
    : [...resourceName(name), "doesn't follow extended resource name standard"];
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

/** Checks a resource's name, at the field of its amount. */
type NameCheck = (name: string, field: Field) => void;

const containerName: NameCheck = (name, field) => field.follows(name, containerResourceName);

export function validateAmount(name: string, text: string, field: Field): void {
  if (text.startsWith("-")) field.invalid(text, "must be greater than or equal to 0");
  const isCount = isExtended(name) || COUNTED_RESOURCE.test(name);
  if (isCount && quantityOf(text).milli % 1000n !== 0n) field.invalid(text, "must be an integer");
}

/** Whether an amount of huge pages is a whole number of them. The name gives their size. */
function isWholePages(name: string, text: string): boolean {
  try {
    const size = parseQuantity(name.slice("hugepages-".length)).milli;
    const bytes = (quantityOf(text).milli + 999n) / 1000n;
    return size > 0n && size % 1000n === 0n && bytes % (size / 1000n) === 0n;
  } catch {
    return false;
  }
}

export function validateRequirements(
  { limits, requests }: ResourceRequirements,
  field: Field,
  checkName = containerName,
): void {
  for (const [bound, list] of [
    ["limits", limits],
    ["requests", requests],
  ] as const) {
    for (const name in list) {
      const text = list[name] as string;
      const item = field.at(bound).item(name);
      checkName(name, item);
      validateAmount(name, text, item);
      if (isHugePages(name) && !isWholePages(name, text))
        item.invalid(text, `${text} is not positive integer multiple of ${name}`);
    }
  }
  for (const name in requests) {
    const request = requests[name] as string;
    const limit = limits && getOwn(limits, name);
    const mustEqual = !mayOvercommit(name);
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
  if (!hasCompute && names.some(isHugePages)) {
    field.forbidden("HugePages require cpu or memory");
  }
}
