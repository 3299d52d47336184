import type {
  HTTPIngressPath,
  Ingress,
  IngressBackend,
  IngressClass,
  IngressClassParametersReference,
  IngressRule,
  TypedLocalObjectReference,
} from "../../../structs/generated/types.js";
import { ipFamily } from "../../../validation/addresses.js";
import type { Field, TextRule } from "../../../validation/field.js";
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  domainPrefixedPath,
  pathSegment,
  validatePort,
  wildcardSubdomain,
} from "../../../validation/names.js";
import { countsSpec, filling, type Group, type Rules } from "../rules.js";
import { validateLoadBalancers } from "./service.js";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
const PATH_TYPES = ["Exact", "ImplementationSpecific", "Prefix"];

const hostName: TextRule = (host) =>
  host.includes("*") ? wildcardSubdomain(host) : dnsSubdomain(host);

const cleanPath: TextRule = (path) => [
  ...["//", "/./", "/../", "%2f", "%2F"]
    .filter((part) => path.includes(part))
    .map((part) => `must not contain '${part}'`),
  ...["/..", "/."].filter((end) => path.endsWith(end)).map((end) => `cannot end with '${end}'`),
];

function validateRule({ host, http }: IngressRule, field: Field): void {
  if (host && ipFamily(host))
    field.at("host").invalid(host, "must be a DNS name, not an IP address");
  field.at("host").follows(host, hostName);
  if (http) field.at("http.paths").present(http.paths);
  field.each("http.paths", http?.paths, validatePath);
}

function validatePath({ path = "", pathType, backend }: HTTPIngressPath, field: Field): void {
  if (pathType === null) {
    field.at("pathType").required("pathType must be specified");
    return;
  }
  const isLiteral = pathType === "Exact" || pathType === "Prefix";
  if (field.passes(() => field.at("pathType").oneOf(pathType, PATH_TYPES))) {
    if ((isLiteral || path) && !path.startsWith("/"))
      field.at("path").invalid(path, "must be an absolute path");
    if (isLiteral) field.at("path").follows(path, cleanPath);
  }
  validateBackend(backend, field.at("backend"));
}

function validateReference(
  { apiGroup, kind, name }: Partial<TypedLocalObjectReference>,
  field: Field,
): void {
  field.at("apiGroup").follows(apiGroup ?? undefined, dnsSubdomain);
  field.at("kind").needs(kind, pathSegment);
  field.at("name").needs(name, pathSegment);
}

function validateBackend({ service, resource }: IngressBackend, field: Field): void {
  if (service && resource) field.invalid("", "cannot set both resource and service backends");
  else if (resource) validateReference(resource, field.at("resource"));
  else if (service) {
    const { name, number } = service.port;
    field.at("service.name").needs(service.name, dns1035Label);
    if (name && number) field.invalid("", "cannot set both port name & port number");
    else if (name) validatePort(name, field.at("service.port.name"));
    else if (number) validatePort(number, field.at("service.port.number"));
    else field.required("port name or number is required");
  } else field.invalid("", "resource or service backend is required");
}

const ingress: Rules<Ingress> = {
  ...countsSpec,
  validate({ metadata, spec }, root, old) {
    const field = root.at("spec");
    if (!spec.rules && !spec.defaultBackend)
      field.invalid(null, "either `defaultBackend` or `rules` must be specified");
    field.ifSet("defaultBackend", spec.defaultBackend, validateBackend);
    field.each("rules", spec.rules, validateRule);
    field.each("tls", spec.tls, ({ hosts, secretName }, tls) => {
      tls.each("hosts", hosts, (host, item) => item.follows(host, hostName));
      tls.at("secretName").follows(secretName, dnsSubdomain);
    });
    field.at("ingressClassName").follows(spec.ingressClassName, dnsSubdomain);
    const annotated = metadata.annotations?.[CLASS_ANNOTATION];
    if (!old && annotated && annotated !== (spec.ingressClassName ?? annotated)) {
      root
        .at(`annotations.${CLASS_ANNOTATION}`)
        .invalid(annotated, "must match `ingressClassName` when both are specified");
    }
  },
  validateStatus: ({ status }, root) => validateLoadBalancers(status.loadBalancer.ingress, root),
};

function validateParameters(parameters: IngressClassParametersReference, field: Field): void {
  const { scope, namespace } = parameters;
  const place = field.at("namespace");
  const detail = `\`parameters.scope\` is set to '${scope}'`;
  validateReference(parameters, field);
  field.at("scope").oneOf(scope ?? undefined, ["Cluster", "Namespace"]);
  if (scope === "Namespace") place.needs(namespace, dnsLabel, detail);
  if (scope === "Cluster" && namespace !== undefined) place.forbidden(detail);
}

const ingressClass: Rules<IngressClass> = {
  ...countsSpec,
  validate({ spec }, root, old) {
    root.at("spec.controller").needs(spec.controller, domainPrefixedPath);
    root.at("spec.controller").atMostBytes(spec.controller, 250);
    root.ifSet("spec.parameters", spec.parameters, validateParameters);
    if (old) root.at("spec").allImmutable(spec, old.spec, ["controller"]);
  },
};

export const ingresses: Group = {
  defaults: { IngressClassParametersReference: filling({ scope: "Cluster" }) },
  kinds: { Ingress: ingress, IngressClass: ingressClass },
};
