// Cluster IPs and node ports, for a cluster that has IPv4 alone.

import { jsonEqual } from "@slipway/core";
import type { ApiSettings, Span } from "../../../conventions/api-settings.js";
import { addressToNumber, hostsOf, numberToAddress } from "../../../conventions/ipv4.js";
import type { Service, ServicePort, ServiceSpec } from "../../../structs/generated/types.js";
import { ipFamily } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { invalidValue } from "../../../validation/field-errors.js";
import type { Claim, WriteContext } from "../../kind.js";
import { assign, drop } from "../rules.js";
import { chooseFamilies } from "./service-families.js";

/** The low end of each range is left to those who ask for a value by name. */
type Range = Span & Readonly<{ firstDynamic: number }>;

/** Kubernetes keeps one part in `parts` of a range of this size, from 16 values to `most`. */
function keptLow(size: number, parts: number, most: number): number {
  return size <= 16 ? 0 : Math.min(Math.max(16, Math.floor(size / parts)), most);
}

function addressRange({ serviceRange }: ApiSettings): Range {
  const { first, last } = hostsOf(serviceRange);
  return { first, last, firstDynamic: first + keptLow(last - first + 3, 16, 256) };
}

function portRange({ nodePorts: { first, last } }: ApiSettings): Range {
  return { first, last, firstDynamic: first + keptLow(last - first + 1, 32, 128) };
}

const addressClaim = (address: string) => `clusterIP ${address}`;
const portClaim = (port: number) => `nodePort ${port}`;

export const hasClusterIp = ({ type }: ServiceSpec) => type !== "ExternalName";
export const hasNodePorts = ({ type }: ServiceSpec) =>
  type === "NodePort" || type === "LoadBalancer";
export const hasHealthCheck = (spec: ServiceSpec) =>
  spec.type === "LoadBalancer" && spec.externalTrafficPolicy === "Local";
export const isExternal = (spec: ServiceSpec) =>
  hasNodePorts(spec) || (spec.type === "ClusterIP" && spec.externalIPs !== undefined);

/** Undefined if every value is taken. */
function pick(range: Range, isTaken: (value: number) => boolean, context: WriteContext) {
  const { first, firstDynamic, last } = range;
  const start = firstDynamic + context.random(last - firstDynamic + 1);
  for (let step = 0; step <= last - first; step++) {
    const candidate = start - step < first ? start - step + (last - first + 1) : start - step;
    if (!isTaken(candidate)) return candidate;
  }
  return undefined;
}

export function allocate({ spec }: Service, old: Service | undefined, context: WriteContext): void {
  if (old) inherit(spec, old.spec);
  if (hasClusterIp(spec)) {
    allocateAddress(spec, context);
    chooseFamilies(spec, old?.spec);
  }
  if (hasNodePorts(spec)) allocatePorts(spec, context);
}

/** An update that leaves out what was allocated keeps it. */
function inherit(spec: ServiceSpec, old: ServiceSpec): void {
  if (hasClusterIp(spec) && hasClusterIp(old)) {
    for (const key of ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] as const) {
      assign(spec, key, spec[key] ?? old[key]);
    }
    if (
      spec.clusterIP &&
      spec.clusterIP !== old.clusterIP &&
      jsonEqual(spec.clusterIPs, old.clusterIPs)
    ) {
      spec.clusterIPs = [spec.clusterIP];
    }
  }
  if (hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) {
    const inUse = new Set(spec.ports?.map(({ nodePort }) => nodePort));
    const byName = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
    for (const port of spec.ports ?? []) {
      const previous = byName.get(port.name);
      if (previous && !inUse.has(previous)) port.nodePort ??= previous;
    }
  }
  if (hasHealthCheck(spec))
    assign(spec, "healthCheckNodePort", spec.healthCheckNodePort ?? old.healthCheckNodePort);
  releaseUnneeded(spec, old);
}

/** The fields that only some types of Service have. */
const DEPENDENT_FIELDS: [applies: (spec: ServiceSpec) => boolean, (keyof ServiceSpec)[]][] = [
  [
    hasClusterIp,
    ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"],
  ],
  [hasHealthCheck, ["healthCheckNodePort"]],
  [isExternal, ["externalTrafficPolicy"]],
  [({ type }) => type === "LoadBalancer", ["allocateLoadBalancerNodePorts", "loadBalancerClass"]],
];

/** A change of type drops what the new type has no use for, unless the same write changed it. */
function releaseUnneeded(spec: ServiceSpec, old: ServiceSpec): void {
  for (const [applies, keys] of DEPENDENT_FIELDS) {
    if (applies(spec) || !applies(old)) continue;
    drop(spec, ...keys.filter((key) => jsonEqual(spec[key], old[key])));
  }
  const oldPorts = new Set(old.ports?.map(({ nodePort }) => nodePort));
  const isUntouched = ({ nodePort }: ServicePort) => !nodePort || oldPorts.has(nodePort);
  if (hasNodePorts(old) && !hasNodePorts(spec) && spec.ports?.every(isUntouched)) {
    for (const port of spec.ports) drop(port, "nodePort");
  }
}

function allocateAddress(spec: ServiceSpec, context: WriteContext): void {
  if (!spec.clusterIP && !spec.clusterIPs) {
    const isTaken = (host: number) => context.isTaken(addressClaim(numberToAddress(host)));
    const host = pick(addressRange(context.settings), isTaken, context);
    if (host) spec.clusterIP = numberToAddress(host);
  }
  if (spec.clusterIP) spec.clusterIPs ??= [spec.clusterIP];
}

function allocatePorts(spec: ServiceSpec, context: WriteContext): void {
  const ports = spec.ports ?? [];
  const mine = new Set([spec.healthCheckNodePort, ...ports.map(({ nodePort }) => nodePort)]);
  let isFull = false;
  const next = () => {
    const isTaken = (port: number) => mine.has(port) || context.isTaken(portClaim(port));
    const port = isFull ? undefined : pick(portRange(context.settings), isTaken, context);
    isFull = port === undefined;
    mine.add(port);
    return port;
  };
  // One port number gets one node port, whatever the protocols.
  const byNumber = new Map(
    ports.filter(({ nodePort }) => nodePort).map((port) => [port.port, port.nodePort]),
  );
  for (const port of spec.allocateLoadBalancerNodePorts === false ? [] : ports) {
    assign(port, "nodePort", port.nodePort ?? byNumber.get(port.port) ?? next());
    byNumber.set(port.port, port.nodePort);
  }
  if (hasHealthCheck(spec)) assign(spec, "healthCheckNodePort", spec.healthCheckNodePort ?? next());
}

export function validateAllocation(
  spec: ServiceSpec,
  old: ServiceSpec | undefined,
  field: Field,
  { serviceRange, nodePorts }: ApiSettings,
): void {
  const { clusterIPs = [] } = spec;
  const [address = ""] = clusterIPs;
  if (hasClusterIp(spec) && (!old || !hasClusterIp(old))) {
    const [{ first, last }, host] = [hostsOf(serviceRange), addressToNumber(address)];
    const isInRange = first <= host && host <= last;
    if (clusterIPs.length === 0)
      field.at("clusterIPs").required("failed to allocate a serviceIP: range is full");
    else if (ipFamily(address) && !isInRange) {
      const advice = `The range of valid IPs is ${serviceRange}`;
      const why = `the provided IP (${address}) is not in the valid range. ${advice}`;
      field.at("clusterIPs").invalid(clusterIPs, `failed to allocate IP ${address}: ${why}`);
    }
  }
  if (!hasNodePorts(spec)) return;
  field.each("ports", spec.ports, ({ nodePort }, port) => {
    const { first, last } = nodePorts;
    if (nodePort === undefined && spec.allocateLoadBalancerNodePorts !== false) {
      port.at("nodePort").required("failed to allocate a nodePort: range is full");
    } else if (nodePort && (nodePort < first || nodePort > last)) {
      const advice = `The range of valid ports is ${first}-${last}`;
      port.at("nodePort").invalid(nodePort, `provided port is not in the valid range. ${advice}`);
    }
  });
}

export function claimsOf({ spec }: Service): Claim[] {
  const { clusterIP, clusterIPs, healthCheckNodePort, ports = [] } = spec;
  const claims = new Map<string, Claim["ifTaken"]>();
  const claimPort = (port: number | undefined, field: string) => {
    if (port)
      claims.set(portClaim(port), invalidValue(field, port, "provided port is already allocated"));
  };
  if (clusterIP && clusterIP !== "None") {
    const detail = `failed to allocate IP ${clusterIP}: provided IP is already allocated`;
    claims.set(addressClaim(clusterIP), invalidValue("spec.clusterIPs", clusterIPs, detail));
  }
  for (const [index, { nodePort }] of ports.entries())
    claimPort(nodePort, `spec.ports[${index}].nodePort`);
  claimPort(healthCheckNodePort, "spec.healthCheckNodePort");
  return [...claims].map(([id, ifTaken]) => ({ id, ifTaken }));
}
