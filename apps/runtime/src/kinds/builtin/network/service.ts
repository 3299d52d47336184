import type {
  LoadBalancerIngress,
  Service,
  ServiceSpec,
} from "../../../structs/generated/types.js";
import { cidr, endpointAddress, ipAddress } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { validateLabels } from "../../../validation/labels.js";
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  PROTOCOLS,
  qualifiedName,
  validatePort,
} from "../../../validation/names.js";
import type { WriteContext } from "../../kind.js";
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
import { validateFamilies } from "./service-families.js";

const TYPES = ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"];
const TRAFFIC_POLICIES = ["Cluster", "Local"];
const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS = "service.kubernetes.io/topology-aware-hints";
const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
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

function validateChange(spec: ServiceSpec, old: ServiceSpec, field: Field): void {
  if (hasClusterIp(spec) && hasClusterIp(old) && spec.clusterIPs?.[0] !== old.clusterIPs?.[0])
    field.at("clusterIPs[0]").invalid(spec.clusterIPs, "may not change once set");
  const bothHave = (has: (spec: ServiceSpec) => boolean) => has(spec) && has(old);
  if (bothHave(hasHealthCheck) && spec.healthCheckNodePort !== old.healthCheckNodePort)
    field.at("healthCheckNodePort").forbidden("field is immutable");
  const areBalanced = bothHave(({ type }) => type === "LoadBalancer");
  if (areBalanced && spec.loadBalancerClass !== old.loadBalancerClass)
    field.at("loadBalancerClass").invalid(spec.loadBalancerClass, "may not change once set");
}

function validateAnnotations({ metadata: { annotations = {} }, spec }: Service, field: Field) {
  const { [TOPOLOGY_MODE]: mode, [TOPOLOGY_HINTS]: hints, [SOURCE_RANGES]: ranges } = annotations;
  if (mode !== undefined && hints !== undefined && mode !== hints) {
    const detail = `must match annotations[${TOPOLOGY_HINTS}] when both are specified`;
    field.item(TOPOLOGY_MODE).invalid(mode, detail);
  }
  if (ranges === undefined || spec.loadBalancerSourceRanges) return;
  const place = field.item(SOURCE_RANGES);
  if (spec.type !== "LoadBalancer") place.forbidden(ONLY_LOAD_BALANCERS);
  if (ranges.trim()) for (const range of ranges.split(",")) place.follows(range.trim(), cidr);
}

function validate(
  object: Service,
  root: Field,
  old: Service | undefined,
  { settings }: WriteContext,
): void {
  const { spec } = object;
  const field = root.at("spec");
  // A real server allocates before it validates, and stops at a failure.
  if (hasClusterIp(spec) && !field.passes(() => validateFamilies(spec, old?.spec, field))) return;
  if (!field.passes(() => validateAllocation(spec, old?.spec, field, settings))) return;
  if (old) validateChange(spec, old.spec, field);
  validateAnnotations(object, root.at("metadata.annotations"));
  validatePorts(spec, field);
  validateLabels(spec.selector, field.at("selector"));
  field.at("sessionAffinity").oneOf(spec.sessionAffinity, ["ClientIP", "None"]);
  const timeout = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 1;
  if (timeout < 1 || timeout > 86_400) {
    field
      .at("sessionAffinityConfig.clientIP.timeoutSeconds")
      .invalid(timeout, "must be greater than 0 and less than 86400");
  }
  if (spec.clusterIP === "None" && hasNodePorts(spec))
    field.at("clusterIPs[0]").invalid("None", `may not be set to 'None' for ${spec.type} services`);
  if (!hasClusterIp(spec)) validateExternalName(spec, field);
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
  } else field.at("loadBalancerClass").follows(spec.loadBalancerClass, qualifiedName);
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
  if (hasHealthCheck(spec)) field.at("healthCheckNodePort").between(healthCheckNodePort, 1, 65535);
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
  updatesSkipName: true,
  name: dns1035Label,
  createsOnReplace: true,
  returnsDeletedObject: true,
  prepare(object, old, context) {
    allocate(object, old, context);
    const isValidPolicy = TRAFFIC_POLICIES.includes(object.spec.internalTrafficPolicy ?? "");
    if (isValidPolicy && !hasClusterIp(object.spec)) drop(object.spec, "internalTrafficPolicy");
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
