// Which IP families a Service has, in a cluster that has IPv4 alone.
import { jsonEqual } from "@slipway/core";
import type { ServiceSpec } from "../../../structs/generated/types.js";
import { ipAddress, ipFamily, isDualStack } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";

const POLICIES = ["PreferDualStack", "RequireDualStack", "SingleStack"];
const LISTS = [
  ["clusterIPs", "cluster IP", "cluster IPs"],
  ["ipFamilies", "IP family", "IP families"],
] as const;

/** A headless Service without a selector stands for addresses of any family. */
const takesAnyFamily = (spec: ServiceSpec) => spec.clusterIP === "None" && !spec.selector;

export function chooseFamilies(spec: ServiceSpec, old: ServiceSpec | undefined): void {
  spec.ipFamilyPolicy ??= takesAnyFamily(spec) ? "RequireDualStack" : "SingleStack";
  spec.ipFamilies ??= [ipFamily(spec.clusterIP ?? "") === 6 ? "IPv6" : "IPv4"];
  const [first = "IPv4", second] = spec.ipFamilies;
  if (spec.ipFamilyPolicy === "SingleStack") {
    if (jsonEqual(spec.ipFamilies, old?.ipFamilies)) spec.ipFamilies = [first];
  } else if (takesAnyFamily(spec) && !second && (old?.ipFamilies?.length ?? 0) < 2) {
    spec.ipFamilies = [first, first === "IPv4" ? "IPv6" : "IPv4"];
  }
}

function validateForm(spec: ServiceSpec, old: ServiceSpec | undefined, field: Field): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [] } = spec;
  const addresses = field.at("clusterIPs");
  const seen = new Set<string>();
  if (clusterIPs[0] !== clusterIP) {
    const unset = "must be empty when `clusterIP` is not specified";
    addresses.invalid(clusterIPs, clusterIP ? "first value must match `clusterIP`" : unset);
  }
  field.each("ipFamilies", ipFamilies, (family, item) => {
    item.oneOf(family, ["IPv4", "IPv6"]);
    item.unique(family, seen);
  });
  field.at("ipFamilyPolicy").oneOf(spec.ipFamilyPolicy, POLICIES);
  const areAddresses = field.passes(() => {
    for (const [index, address] of clusterIPs.entries()) {
      if (index > 0 || address !== "None") addresses.item(index).follows(address, ipAddress);
      else if (clusterIPs.length > 1)
        addresses.invalid(clusterIPs, "'None' must be the first and only value");
    }
  });
  if (clusterIPs.length > 2) addresses.invalid(clusterIPs, "may only hold up to 2 values");
  if (!areAddresses || clusterIPs[0] === "None") return;
  if (clusterIPs.length > 1 && !isDualStack(clusterIPs))
    addresses.invalid(clusterIPs, "may specify no more than one IP for each IP family");
  for (const [index, address] of clusterIPs.entries()) {
    const other = ipFamily(address) === 4 ? "IPv6" : "IPv4";
    // A real server has yet to allocate a new Service's address, and refuses the family instead.
    if (ipFamilies[index] === other && (old?.clusterIP || other === "IPv4")) {
      const detail = `expected an ${other} value as indicated by \`ipFamilies[${index}]\``;
      addresses.item(index).invalid(address, detail);
    }
  }
}

function validatePolicy(spec: ServiceSpec, old: ServiceSpec | undefined, field: Field): void {
  const policy = spec.ipFamilyPolicy;
  for (const [name, one, many] of LISTS) {
    const count = spec[name]?.length ?? 0;
    if (policy === "SingleStack" && count === 2) {
      const detail = `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${many} are specified`;
      field.invalid(policy, detail);
    } else if (policy !== "SingleStack" && count < (old?.[name]?.length ?? 0)) {
      field.invalid(policy, `must be 'SingleStack' to release the secondary ${one}`);
    }
  }
}

function validateSupport(spec: ServiceSpec, field: Field): void {
  const index = spec.clusterIPs?.findIndex((address) => ipFamily(address) === 6) ?? -1;
  if (index >= 0) {
    const detail = "IPv6 is not configured on this cluster";
    field.at("clusterIPs").item(index).invalid(spec.clusterIPs, detail);
    return;
  }
  if (spec.ipFamilyPolicy === "RequireDualStack") {
    const detail = "this cluster is not configured for dual-stack services";
    field.at("ipFamilyPolicy").invalid(spec.ipFamilyPolicy, detail);
  }
  field.each("ipFamilies", spec.ipFamilies, (family, item) => {
    if (family === "IPv6") item.invalid(family, "not configured on this cluster");
  });
}

/** A real server stops at the first stage that fails. */
export function validateFamilies(spec: ServiceSpec, old: ServiceSpec | undefined, field: Field) {
  if (!field.passes(() => validateForm(spec, old, field))) return;
  if (!field.passes(() => validatePolicy(spec, old, field.at("ipFamilyPolicy")))) return;
  if (!takesAnyFamily(spec)) validateSupport(spec, field);
}
