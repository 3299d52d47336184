import { labelValueProblems } from "@slipway/bimultimap";
import type {
  Endpoint,
  EndpointHints,
  EndpointSlice,
  EndpointSubset,
  Endpoints,
} from "../../../structs/generated/types.js";
import {
  endpointAddress,
  ipAddress,
  ipFamily,
  strictAddress,
} from "../../../validation/addresses.js";
import type { Field, TextRule } from "../../../validation/field.js";
import {
  dnsLabel,
  dnsSubdomain,
  PROTOCOLS,
  qualifiedName,
  validatePort,
} from "../../../validation/names.js";
import { drop, filling, type Group, type Rules } from "../rules.js";

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;
const MAX_PORTS = 20_000;
const MAX_HINTS = 8;

function validateHost(
  { hostname, nodeName }: Pick<Endpoint, "hostname" | "nodeName">,
  field: Field,
) {
  field.at("hostname").follows(hostname, dnsLabel);
  field.at("nodeName").follows(nodeName, dnsSubdomain);
}

function validateSubset(subset: EndpointSubset, field: Field): void {
  if (!subset.addresses && !subset.notReadyAddresses)
    field.required("must specify `addresses` or `notReadyAddresses`");
  for (const list of ["addresses", "notReadyAddresses"] as const) {
    field.each(list, subset[list], (address, item) => {
      item.at("ip").follows(address.ip, endpointAddress);
      validateHost(address, item);
    });
  }
  field.each("ports", subset.ports, ({ name, port, protocol, appProtocol }, item) => {
    if (name || subset.ports?.length !== 1) item.at("name").needs(name, dnsLabel);
    validatePort(port, item.at("port"));
    item.at("protocol").oneOf(protocol, PROTOCOLS);
    item.at("appProtocol").follows(appProtocol, qualifiedName);
  });
}

const endpoints: Rules<Endpoints> = {
  createsOnReplace: true,
  validate: ({ subsets }, root) => root.each("subsets", subsets, validateSubset),
};

const domainName: TextRule = (text) => {
  const name = text.replace(/\.$/, "");
  const problems = dnsSubdomain(name);
  if (problems.length > 0) return problems;
  if (name.includes(".")) return name.split(".").flatMap(dnsLabel);
  return ["should be a domain with at least two segments separated by dots"];
};

function validateAddresses(addresses: string[] | null, type: string, field: Field): void {
  field.present(addresses, "must contain at least 1 address");
  field.atMostItems(addresses, MAX_ADDRESSES);
  for (const [index, address] of (addresses ?? []).entries()) {
    const item = field.item(index);
    if (type === "FQDN") item.needs(address, domainName);
    if (type !== "IPv4" && type !== "IPv6") continue;
    const spelling = type === "IPv4" ? ipAddress : strictAddress;
    if (!item.passes(() => item.follows(address, spelling))) continue;
    if (`IPv${ipFamily(address)}` !== type) field.invalid(address, `must be an ${type} address`);
    item.follows(address, endpointAddress);
  }
}

function validateHints(hints: EndpointHints, field: Field): void {
  for (const [list, rule] of [
    ["forZones", labelValueProblems],
    ["forNodes", dnsSubdomain],
  ] as const) {
    const seen = new Set<string>();
    field.at(list).atMostItems(hints[list], MAX_HINTS);
    field.each(list, hints[list], ({ name }, item) => {
      item.at("name").unique(name, seen);
      item.at("name").follows(name, rule);
    });
  }
}

const slice: Rules<EndpointSlice> = {
  generation: ({ metadata, endpoints, ports }) => [metadata.labels ?? {}, endpoints, ports],
  validate({ addressType, endpoints, ports }, root, old) {
    root.at("addressType").needsOneOf(addressType, ["FQDN", "IPv4", "IPv6"]);
    if (old) root.at("addressType").immutable(addressType, old.addressType);
    root.at("endpoints").atMostItems(endpoints, MAX_ENDPOINTS);
    root.each("endpoints", endpoints, (endpoint, item) => {
      validateAddresses(endpoint.addresses, addressType, item.at("addresses"));
      validateHost(endpoint, item);
      item.ifSet("hints", endpoint.hints, validateHints);
    });
    const names = new Set<string | undefined>();
    root.at("ports").atMostItems(ports, MAX_PORTS);
    root.each("ports", ports, ({ name, protocol, appProtocol }, port) => {
      if (name) port.at("name").follows(name, dnsLabel);
      port.at("name").unique(name, names);
      port.at("protocol").oneOf(protocol, PROTOCOLS);
      port.at("appProtocol").follows(appProtocol, qualifiedName);
    });
  },
};

export const endpointKinds: Group = {
  defaults: {
    EndpointPort: filling({ protocol: "TCP" }),
    DiscoveryV1EndpointPort: filling({ name: "", protocol: "TCP" }),
  },
  disabled: { Endpoint: (endpoint) => drop(endpoint, "deprecatedTopology") },
  kinds: { Endpoints: endpoints, EndpointSlice: slice },
};
