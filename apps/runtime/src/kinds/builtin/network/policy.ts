import type {
  IPBlock,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from "../../../structs/generated/types.js";
import { cidr, cidrContains, parseCidr } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { validateSelector } from "../../../validation/labels.js";
import { validatePort } from "../../../validation/names.js";
import { countsSpec, filling, type Group, type Rules } from "../rules.js";

function defaultPolicy(spec: NetworkPolicySpec): void {
  spec.policyTypes ??= spec.egress ? ["Ingress", "Egress"] : ["Ingress"];
}

function validatePolicyPort({ protocol, port, endPort }: NetworkPolicyPort, field: Field): void {
  field.at("protocol").oneOf(protocol, ["TCP", "UDP", "SCTP"]);
  field.ifSet("port", port, validatePort);
  if (endPort === undefined) return;
  const end = field.at("endPort");
  if (port === undefined) end.invalid(endPort, "may not be specified when `port` is not specified");
  else if (typeof port === "string")
    end.invalid(endPort, "may not be specified when `port` is non-numeric");
  else if (endPort < port) end.invalid(port, "must be greater than or equal to `port`");
  else validatePort(endPort, end);
}

function validatePeer(
  { podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer,
  field: Field,
): void {
  validateSelector(podSelector, field.at("podSelector"));
  validateSelector(namespaceSelector, field.at("namespaceSelector"));
  field.ifSet("ipBlock", ipBlock, validateBlock);
  const hasSelector = podSelector ?? namespaceSelector;
  if (hasSelector && ipBlock) field.forbidden("may not specify both ipBlock and another peer");
  if (!hasSelector && !ipBlock) field.required("must specify a peer");
}

function validateBlock(block: IPBlock, field: Field): void {
  field.at("cidr").needs(block.cidr, cidr);
  const outer = parseCidr(block.cidr);
  if (!outer) return;
  field.each("except", block.except, (text, item) => {
    const inner = parseCidr(text);
    item.follows(text, cidr);
    if (
      inner &&
      (inner.prefixLength <= outer.prefixLength || !cidrContains(outer, inner.address))
    ) {
      item.invalid(text, "must be a strict subset of `cidr`");
    }
  });
}

const policy: Rules<NetworkPolicy> = {
  ...countsSpec,
  countsEmptyAsChange: true,
  validate({ spec }, root) {
    const field = root.at("spec");
    validateSelector(spec.podSelector, field.at("podSelector"));
    field.each("ingress", spec.ingress, ({ ports, from }, rule) => {
      rule.each("ports", ports, validatePolicyPort);
      rule.each("from", from, validatePeer);
    });
    field.each("egress", spec.egress, ({ ports, to }, rule) => {
      rule.each("ports", ports, validatePolicyPort);
      rule.each("to", to, validatePeer);
    });
    if ((spec.policyTypes?.length ?? 0) > 2) {
      field
        .at("policyTypes")
        .invalid(spec.policyTypes, "may not specify more than two policyTypes");
      return;
    }
    field.each("policyTypes", spec.policyTypes, (type, item) =>
      item.oneOf(type, ["Ingress", "Egress"]),
    );
  },
};

export const networkPolicies: Group = {
  defaults: { NetworkPolicySpec: defaultPolicy, NetworkPolicyPort: filling({ protocol: "TCP" }) },
  kinds: { NetworkPolicy: policy },
};
