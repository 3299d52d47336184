import type { LoadBalancerIngress, Service, ServiceSpec } from "../../generated/types.js";
import { cidr, endpointAddress, ipAddress } from "../../validation/addresses.js";
import type { Field } from "../../validation/field.js";
import { validateLabels } from "../../validation/labels.js";
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  PROTOCOLS,
  qualifiedName,
  validatePort,
} from "../../validation/names.js";
import { drop, type Group, type Rules } from "../rules.js";
import {
  allocate,
  claimsOf,
  hasClusterIp,
  hasHealthCheck,
  hasNodePorts,
  isExternal,
  validateAllocation,
} from "./service-allocation.js";

const TYPES = ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"];
const TRAFFIC_POLICIES = ["Cluster", "Local"];
const FAMILY_POLICIES = ["PreferDualStack", "RequireDualStack", "SingleStack"];
const ONLY_LOAD_BALANCERS = "may only be used when `type` is 'LoadBalancer'";

function defaultService({ spec, status }: Service): void {
  spec.type ??= "ClusterIP";
  spec.sessionAffinity ??= "None";
  if (spec.sessionAffinity === "None") drop(spec, "sessionAffinityConfig");
  if (spec.sessionAffinity === "ClientIP") {
    spec.sessionAffinityConfig = {
      clientIP: { timeoutSeconds: 10_800, ...spec.sessionAffinityConfig?.clientIP },
    };
  }
  for (const port of spec.ports ?? []) {
    port.protocol ??= "TCP";
    port.targetPort ||= port.port;
  }
  if (isExternal(spec)) spec.externalTrafficPolicy ??= "Cluster";
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= "Cluster";
  if (spec.type !== "LoadBalancer") return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of status.loadBalancer.ingress ?? []) {
    if (ingress.ip) ingress.ipMode ??= "VIP";
  }
}

function validate({ spec }: Service, root: Field, old: Service | undefined): void {
  const field = root.at("spec");
  const isKept = old && hasClusterIp(spec) && hasClusterIp(old.spec);
  if (isKept && spec.clusterIPs?.[0] !== old.spec.clusterIPs?.[0]) {
    field.at("clusterIPs[0]").invalid(spec.clusterIPs, "may not change once set");
  } else if (!field.passes(() => validateAllocation(spec, field))) {
    // A real server allocates before it validates, and stops at a failure.
    return;
  }
  if (
    old &&
    hasHealthCheck(old.spec) &&
    hasHealthCheck(spec) &&
    spec.healthCheckNodePort !== old.spec.healthCheckNodePort
  ) {
    field.at("healthCheckNodePort").forbidden("field is immutable");
  }
  validatePorts(spec, field);
  validateLabels(spec.selector, field.at("selector"));
  field.at("sessionAffinity").oneOf(spec.sessionAffinity, ["ClientIP", "None"]);
  const timeout = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 1;
  if (timeout < 1 || timeout > 86_400) {
    field
      .at("sessionAffinityConfig.clientIP.timeoutSeconds")
      .invalid(timeout, "must be greater than 0 and less than 86400");
  }
  if (hasClusterIp(spec)) validateAddresses(spec, field);
  else validateExternalName(spec, field);
  field.each("externalIPs", spec.externalIPs, (address, item) =>
    item.follows(address, endpointAddress),
  );
  field.at("type").oneOf(spec.type, TYPES);
  validateTraffic(spec, field);
}

function validatePorts({ ports, type, clusterIP }: ServiceSpec, spec: Field): void {
  if (!ports && clusterIP !== "None" && type !== "ExternalName") spec.at("ports").required();
  const seen = { names: new Set<string>(), ports: new Set<string>(), nodePorts: new Set<string>() };
  spec.each(
    "ports",
    ports,
    ({ name, port, protocol, targetPort, nodePort, appProtocol }, field) => {
      if (ports?.length !== 1 || name) field.at("name").needs(name, dnsLabel);
      if (name) field.at("name").unique(name, seen.names);
      validatePort(port, field.at("port"));
      field.at("protocol").oneOf(protocol, PROTOCOLS);
      validatePort(targetPort, field.at("targetPort"));
      field.at("appProtocol").follows(appProtocol, qualifiedName);
      if (nodePort && type === "ClusterIP")
        field.at("nodePort").forbidden("may not be used when `type` is 'ClusterIP'");
      if (nodePort)
        field.at("nodePort").unique(`${nodePort}/${protocol}`, seen.nodePorts, nodePort);
      const shown = {
        Name: "",
        Protocol: protocol,
        AppProtocol: null,
        Port: port,
        TargetPort: 0,
        NodePort: 0,
      };
      field.unique(`${port}/${protocol}`, seen.ports, shown);
    },
  );
}

function validateAddresses(spec: ServiceSpec, field: Field): void {
  const { clusterIP, clusterIPs = [] } = spec;
  if (clusterIP === "None" && hasNodePorts(spec)) {
    field
      .at("clusterIPs[0]")
      .invalid(clusterIP, `may not be set to 'None' for ${spec.type} services`);
  }
  if (!clusterIP)
    field.at("clusterIPs").invalid(clusterIPs, "must be empty when `clusterIP` is not specified");
  else if (clusterIPs[0] !== clusterIP)
    field.at("clusterIPs").invalid(clusterIPs, "first value must match `clusterIP`");
  field.each("clusterIPs", clusterIPs, (address, item) => {
    if (address !== "None") item.follows(address, ipAddress);
  });
  field.each("ipFamilies", spec.ipFamilies, (family, item) => item.oneOf(family, ["IPv4", "IPv6"]));
  field.at("ipFamilyPolicy").oneOf(spec.ipFamilyPolicy, FAMILY_POLICIES);
}

function validateExternalName(spec: ServiceSpec, field: Field): void {
  const given = {
    clusterIPs: spec.clusterIPs ?? spec.clusterIP,
    ipFamilies: spec.ipFamilies,
    ipFamilyPolicy: spec.ipFamilyPolicy,
  };
  for (const [name, value] of Object.entries(given)) {
    if (value) field.at(name).forbidden("may not be set for ExternalName services");
  }
  field.at("externalName").needs(spec.externalName?.replace(/\.$/, ""), dnsSubdomain);
}

function validateTraffic(spec: ServiceSpec, field: Field): void {
  const {
    externalTrafficPolicy: policy,
    healthCheckNodePort,
    loadBalancerSourceRanges: ranges,
  } = spec;
  // Kubernetes spells this field with a capital.
  field.each("LoadBalancerSourceRanges", ranges, (range, item) => item.follows(range.trim(), cidr));
  if (spec.type !== "LoadBalancer") {
    if (ranges) field.at("LoadBalancerSourceRanges").forbidden(ONLY_LOAD_BALANCERS);
    for (const name of ["allocateLoadBalancerNodePorts", "loadBalancerClass"] as const) {
      if (spec[name] !== undefined) field.at(name).forbidden(ONLY_LOAD_BALANCERS);
    }
  }
  if (isExternal(spec)) field.at("externalTrafficPolicy").oneOf(policy, TRAFFIC_POLICIES);
  else if (policy)
    field
      .at("externalTrafficPolicy")
      .invalid(policy, "may only be set for externally-accessible services");
  if (healthCheckNodePort && !hasHealthCheck(spec)) {
    const detail =
      "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
    field.at("healthCheckNodePort").invalid(healthCheckNodePort, detail);
  }
  field.at("internalTrafficPolicy").oneOf(spec.internalTrafficPolicy, TRAFFIC_POLICIES);
  field
    .at("trafficDistribution")
    .oneOf(spec.trafficDistribution, ["PreferClose", "PreferSameZone", "PreferSameNode"]);
}

export function validateLoadBalancers(
  ingress: Pick<LoadBalancerIngress, "ip" | "hostname">[] | undefined,
  root: Field,
) {
  root.each("status.loadBalancer.ingress", ingress, ({ ip, hostname }, field) => {
    field.at("ip").follows(ip, ipAddress);
    field.at("hostname").follows(hostname, dnsSubdomain);
    if (hostname && ipAddress(hostname).length === 0) {
      field.at("hostname").invalid(hostname, "must be a DNS name, not an IP address");
    }
  });
}

const service: Rules<Service> = {
  name: dns1035Label,
  createsOnReplace: true,
  returnsDeletedObject: true,
  prepare(object, old, context) {
    allocate(object, old, context);
    if (!hasClusterIp(object.spec)) drop(object.spec, "internalTrafficPolicy");
    if (object.spec.type !== "LoadBalancer") object.status = { ...object.status, loadBalancer: {} };
  },
  validate,
  validateStatus({ spec, status: { loadBalancer } }, root) {
    if (spec.type === "LoadBalancer") validateLoadBalancers(loadBalancer.ingress, root);
    else if (loadBalancer.ingress) {
      root
        .at("status.loadBalancer.ingress")
        .forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    }
  },
  claims: claimsOf,
};

export const services: Group = {
  defaults: { Service: defaultService },
  kinds: { Service: service },
};
