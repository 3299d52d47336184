// The resources of a Pod as a whole, and its claims to devices.
import { getOwn } from "@slipway/core";
import { peakAmounts, show } from "../../../../conventions/amounts.js";
import type { PodSpec, ResourceRequirements } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { dnsLabel, dnsSubdomain } from "../../../../validation/names.js";
import {
  compareQuantities,
  isHugePages,
  type ResourceList,
  resourceName,
  validateRequirements,
} from "../../../../validation/resources.js";
import { eachContainer } from "../containers/each-container.js";

type Bound = "requests" | "limits";

const isPodLevel = (name: string) => name === "cpu" || name === "memory" || isHugePages(name);

function peakOf(spec: PodSpec, bound: Bound): ResourceList {
  const amounts = peakAmounts(spec, ({ resources }) => resources[bound]);
  return Object.fromEntries([...amounts].map(([name, amount]) => [name, show(amount)]));
}

function only(list: ResourceList | undefined, isWanted: (name: string) => boolean): ResourceList {
  return Object.fromEntries(Object.entries(list ?? {}).filter(([name]) => isWanted(name)));
}

/** A Pod with limits of its own requests what its containers do, or else those limits. */
export function defaultPodResources(spec: PodSpec): void {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  const isUnrequested = (name: string) =>
    isHugePages(name) && resources.requests?.[name] === undefined;
  const limits = { ...only(peakOf(spec, "limits"), isUnrequested), ...resources.limits };
  if (Object.keys(limits).length === 0) return;
  const compute = only(peakOf(spec, "requests"), (name) => name === "cpu" || name === "memory");
  const requests = { ...only(limits, isPodLevel), ...compute, ...resources.requests };
  resources.limits = limits;
  if (Object.keys(requests).length > 0) resources.requests = requests;
}

/** `field` is the spec's. */
export function validatePodResources(spec: PodSpec, field: Field): void {
  const claims = new Set<string>();
  field.each("resourceClaims", spec.resourceClaims, (claim, item) => {
    const { name, resourceClaimName, resourceClaimTemplateName } = claim;
    if (claims.has(name)) item.at("name").duplicate(name);
    else item.at("name").needs(name, dnsLabel);
    if (name) claims.add(name);
    if (resourceClaimName === undefined && resourceClaimTemplateName === undefined) {
      item.invalid(claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
    } else if (resourceClaimName !== undefined && resourceClaimTemplateName !== undefined) {
      item.invalid(
        claim,
        "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified",
      );
    }
    item.at("resourceClaimName").follows(resourceClaimName, dnsSubdomain);
    item.at("resourceClaimTemplateName").follows(resourceClaimTemplateName, dnsSubdomain);
  });
  eachContainer(spec, field, ({ resources }, container) => {
    if (resources.claims) validateClaimUses(resources, claims, container.at("resources"));
  });
  field.ifSet("overhead", spec.overhead, (limits, place) =>
    validateRequirements({ limits }, place),
  );
  field.ifSet("resources", spec.resources, (resources, place) => {
    if (spec.os?.name === "windows") return place.forbidden("may not be set for a windows pod");
    if (resources.claims)
      place.at("claims").forbidden("claims may not be set for Resources at pod-level");
    validateRequirements(resources, place, validatePodLevelName);
    validateClaimUses(resources, claims, place);
    validateCoversContainers(resources, spec, place);
  });
}

function validatePodLevelName(name: string, field: Field): void {
  const isValid = field.passes(() => field.follows(name, resourceName));
  if (isValid && !isPodLevel(name)) field.notSupported(name, ["cpu", "hugepages-", "memory"]);
}

/** A claim is used whole, or by some of its requests, and no part of it twice. */
function validateClaimUses(
  { claims: uses }: ResourceRequirements,
  claims: ReadonlySet<string>,
  field: Field,
): void {
  const used = new Map<string, Set<string>>();
  field.each("claims", uses, ({ name, request = "" }, item) => {
    if (name === "") return item.required();
    const requests = used.get(name) ?? new Set();
    if (requests.has("") || (request === "" && requests.size > 0)) item.duplicate(name);
    else if (requests.has(request)) item.duplicate(`${name}/${request}`);
    if (request && !requests.has("")) item.at("request").follows(request, dnsLabel);
    used.set(name, requests.add(request));
    if (!claims.has(name)) item.notFound(name);
  });
}

function validateCoversContainers(
  resources: ResourceRequirements,
  spec: PodSpec,
  field: Field,
): void {
  const peaks = {
    requests: peakOf(spec, "requests"),
    limits: only(peakOf(spec, "limits"), isHugePages),
  };
  for (const bound of ["requests", "limits"] as const) {
    for (const [name, peak] of Object.entries(peaks[bound])) {
      const own = getOwn(resources[bound] ?? {}, name) ?? peak;
      if (compareQuantities(peak, own) <= 0) continue;
      field
        .at(bound)
        .item(name)
        .invalid(own, `must be greater than or equal to aggregate container ${bound} of ${peak}`);
    }
  }
  field.each("containers", spec.containers, ({ resources: { limits = {} } }, container) => {
    for (const [name, limit] of Object.entries(limits)) {
      const own = getOwn(resources.limits ?? {}, name) ?? limit;
      if (compareQuantities(limit, own) <= 0) continue;
      container
        .item(name)
        .at("limits")
        .invalid(limit, `must be less than or equal to pod limits of ${own}`);
    }
  });
}
