import type * as Api from "../structs/generated/types.js";
import {
  AGE,
  abridged,
  type Layouts,
  labelsText,
  layout,
  NAME,
  NONE,
  selectorText,
  text,
  UNSET,
  wide,
} from "./cells.js";

function balancerAddresses(ingress: { ip?: string; hostname?: string }[] = []): string[] {
  return [...new Set(ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();
}

function externalAddresses({ spec, status }: Api.Service): string {
  if (spec.type === "ExternalName") return spec.externalName ?? "";
  const addresses = [
    ...balancerAddresses(status.loadBalancer.ingress),
    ...(spec.externalIPs ?? []),
  ];
  return addresses.join(",") || (spec.type === "LoadBalancer" ? "<pending>" : NONE);
}

function portText({ port, nodePort, protocol }: Api.ServicePort): string {
  return `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`;
}

function endpointsText({ subsets }: Api.Endpoints): string {
  if (!subsets) return NONE;
  const texts = subsets.flatMap(({ addresses = [], ports }) => {
    if (!ports) return addresses.map(({ ip }) => ip);
    return ports.flatMap(({ port }) =>
      addresses.map(({ ip }) => (ip.includes(":") ? `[${ip}]:${port}` : `${ip}:${port}`)),
    );
  });
  return abridged(texts);
}

function parametersText({ spec: { parameters } }: Api.IngressClass): string {
  if (!parameters) return NONE;
  return `${[parameters.kind, parameters.apiGroup].filter(Boolean).join(".")}/${parameters.name}`;
}

export const NETWORK_LAYOUTS: Layouts = {
  Service: layout<Api.Service>(
    NAME,
    text("Type", ({ spec }) => spec.type ?? ""),
    text("Cluster-IP", ({ spec }) => spec.clusterIP ?? NONE),
    text("External-IP", externalAddresses),
    text("Port(s)", ({ spec }) => spec.ports?.map(portText).join(",") ?? NONE),
    AGE,
    wide("Selector", ({ spec }) => labelsText(spec.selector)),
  ),
  Endpoints: layout<Api.Endpoints>(NAME, text("Endpoints", endpointsText), AGE),
  EndpointSlice: layout<Api.EndpointSlice>(
    NAME,
    text("AddressType", ({ addressType }) => addressType),
    text(
      "Ports",
      ({ ports }) =>
        abridged(ports?.map(({ port, name }) => String(port ?? name ?? "*")) ?? []) || UNSET,
    ),
    text(
      "Endpoints",
      ({ endpoints }) =>
        abridged(endpoints?.flatMap(({ addresses }) => addresses ?? []) ?? []) || UNSET,
    ),
    AGE,
  ),
  Ingress: layout<Api.Ingress>(
    NAME,
    text("Class", ({ spec }) => spec.ingressClassName ?? NONE),
    text(
      "Hosts",
      ({ spec }) => abridged(spec.rules?.flatMap(({ host }) => host ?? []) ?? []) || "*",
    ),
    text("Address", ({ status }) => balancerAddresses(status.loadBalancer.ingress).join(",")),
    text("Ports", ({ spec }) => (spec.tls ? "80, 443" : "80")),
    AGE,
  ),
  IngressClass: layout<Api.IngressClass>(
    NAME,
    text("Controller", ({ spec }) => spec.controller ?? ""),
    text("Parameters", parametersText),
    AGE,
  ),
  NetworkPolicy: layout<Api.NetworkPolicy>(
    NAME,
    text("Pod-Selector", ({ spec }) => selectorText(spec.podSelector)),
    AGE,
  ),
  ServiceCIDR: layout<Api.ServiceCIDR>(
    NAME,
    text("CIDRs", ({ spec }) => spec.cidrs?.join(",") ?? ""),
    AGE,
  ),
};
