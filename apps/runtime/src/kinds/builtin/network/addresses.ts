// The kinds that record which addresses Services may take, and have taken.
import type { IPAddress, ServiceCIDR } from "../../../structs/generated/types.js";
import { ipFamily, parseCidr, strictAddress, strictCidr } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { dnsSubdomain, pathSegment } from "../../../validation/names.js";
import { type Group, IGNORES_METADATA, type Rules } from "../rules.js";

const address: Rules<IPAddress> = {
  name: strictAddress,
  validate({ spec: { parentRef } }, root, old) {
    const field = root.at("spec.parentRef");
    if (old) field.immutable(parentRef, old.spec.parentRef);
    if (!parentRef) return field.required();
    field.at("group").follows(parentRef.group, dnsSubdomain);
    field.at("resource").needs(parentRef.resource, pathSegment);
    field.at("name").needs(parentRef.name, pathSegment);
    field.at("namespace").follows(parentRef.namespace, pathSegment);
  },
};

function validateRanges(ranges: string[], field: Field): void {
  field.present(ranges, "at least one CIDR required");
  if (ranges.length > 2) {
    field.invalid(ranges, "may only hold up to 2 values");
    return;
  }
  for (const [index, range] of ranges.entries()) field.item(index).follows(range, strictCidr);
  const [first, second] = ranges.map((range) => ipFamily(parseCidr(range)?.address ?? ""));
  if (first && first === second) {
    const example = "i.e 192.168.0.0/24 and 2001:db8::/64";
    field.invalid(ranges, `may specify no more than one IP for each IP family, ${example}`);
  }
}

const serviceRange: Rules<ServiceCIDR> = {
  updatesSkipName: true,
  keepsGivenStatus: true,
  statusIgnores: IGNORES_METADATA,
  validate({ spec: { cidrs = [] } }, root, old) {
    const field = root.at("spec.cidrs");
    validateRanges(cidrs, field);
    // The only change allowed is to add the other family.
    const before = old?.spec.cidrs ?? [];
    if (old && (cidrs.length < before.length || cidrs.length > 2)) field.immutable(cidrs, before);
    else
      for (const [index, was] of before.entries()) field.item(index).immutable(cidrs[index], was);
  },
};

export const addressKinds: Group = { kinds: { IPAddress: address, ServiceCIDR: serviceRange } };
