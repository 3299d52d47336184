import type { EndpointSlice, EndpointSubset, Endpoints } from "../../generated/types.js";
import { endpointAddress, ipFamily } from "../../validation/addresses.js";
import type { Field } from "../../validation/field.js";
import { dnsLabel, PROTOCOLS, validatePort } from "../../validation/names.js";
import { filling, type Group, type Rules } from "../rules.js";

function validateSubset(subset: EndpointSubset, field: Field): void {
  if (!subset.addresses && !subset.notReadyAddresses)
    field.required("must specify `addresses` or `notReadyAddresses`");
  for (const list of ["addresses", "notReadyAddresses"] as const) {
    field.each(list, subset[list], ({ ip }, address) =>
      address.at("ip").follows(ip, endpointAddress),
    );
  }
  field.each("ports", subset.ports, ({ name, port, protocol }, item) => {
    if (name || subset.ports?.length !== 1) item.at("name").needs(name, dnsLabel);
    validatePort(port, item.at("port"));
    item.at("protocol").oneOf(protocol, PROTOCOLS);
  });
}

const endpoints: Rules<Endpoints> = {
  createsOnReplace: true,
  validate: ({ subsets }, root) => root.each("subsets", subsets, validateSubset),
};

const slice: Rules<EndpointSlice> = {
  generation: ({ metadata, endpoints, ports }) => [metadata.labels ?? {}, endpoints, ports],
  validate({ addressType, endpoints, ports }, root, old) {
    if (old) root.at("addressType").immutable(addressType, old.addressType);
    else if (addressType === "") root.at("addressType").required();
    else root.at("addressType").oneOf(addressType, ["FQDN", "IPv4", "IPv6"]);
    root.each("endpoints", endpoints, ({ addresses }, endpoint) => {
      endpoint.at("addresses").present(addresses, "must contain at least 1 address");
      endpoint.each(
        "addresses",
        addressType.startsWith("IPv") ? addresses : null,
        (address, item) => {
          const family = ipFamily(address);
          if (family && `IPv${family}` !== addressType)
            item.invalid(address, `must be an ${addressType} address`);
          else item.follows(address, endpointAddress);
        },
      );
    });
    const names = new Set<string | undefined>();
    root.each("ports", ports, ({ name, protocol }, port) => {
      if (name) port.at("name").follows(name, dnsLabel);
      port.at("name").unique(name, names);
      port.at("protocol").oneOf(protocol, PROTOCOLS);
    });
  },
};

export const endpointKinds: Group = {
  defaults: {
    EndpointPort: filling({ protocol: "TCP" }),
    DiscoveryV1EndpointPort: filling({ name: "", protocol: "TCP" }),
  },
  kinds: { Endpoints: endpoints, EndpointSlice: slice },
};
