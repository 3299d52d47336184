import type { PodSecurityContext, PodSpec, PodTemplateSpec } from "../../generated/types.js";
import { ipAddress } from "../../validation/addresses.js";
import type { Field, TextRule } from "../../validation/field.js";
import { validateAnnotations, validateLabels } from "../../validation/labels.js";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../validation/names.js";
import { validateRequirements } from "../../validation/resources.js";
import { MAX_ID, validateContainers, validateIdentity } from "./containers.js";
import { validateReferences } from "./references.js";
import { validateScheduling } from "./scheduling.js";
import { validateVolumes } from "./volumes.js";

const RESTART_POLICIES = ["Always", "OnFailure", "Never"];
const DNS_POLICIES = ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"];
export const PREEMPTION_POLICIES = ["PreemptLowerPriority", "Never"];

const SYSCTL = /^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/;
const sysctlName: TextRule = (name) =>
  name.length <= 253 && SYSCTL.test(name)
    ? []
    : [`must have at most 253 characters and match regex ${SYSCTL.source.replace("[.", "[\\.")}`];

const NAMES = [
  ["serviceAccountName", dnsSubdomain],
  ["nodeName", dnsSubdomain],
  ["hostname", dnsLabel],
  ["subdomain", dnsLabel],
  ["priorityClassName", dnsSubdomain],
  ["runtimeClassName", dnsSubdomain],
] as const;

/** `claimed` names the volumes that a StatefulSet adds to each of its Pods. */
export function validateTemplate(
  template: PodTemplateSpec,
  field: Field,
  claimed?: string[],
): void {
  // Kubernetes leaves `metadata` out of these two paths.
  validateLabels(template.metadata.labels, field.at("labels"));
  validateAnnotations(template.metadata.annotations, field.at("annotations"));
  validatePodSpec(template.spec, field.at("spec"), claimed);
  if (template.spec.ephemeralContainers) {
    field
      .at("spec.ephemeralContainers")
      .forbidden("ephemeral containers not allowed in pod template");
  }
}

export function validatePodSpec(spec: PodSpec, field: Field, claimed: string[] = []): void {
  const volumes = validateVolumes(spec.volumes, field);
  for (const name of claimed) volumes.add(name);
  validateContainers(spec, volumes, field);
  validateReferences(spec, volumes, field);
  field.ifSet("resources", spec.resources, validateRequirements);
  field.ifSet("os", spec.os, ({ name }, os) => os.oneOf(name, ["linux", "windows"]));
  field.ifSet("schedulingGates", spec.schedulingGates, validateGates);
  if (spec.hostNetwork) validateHostPorts(spec, field);
  field.at("restartPolicy").oneOf(spec.restartPolicy, RESTART_POLICIES);
  field.at("dnsPolicy").oneOf(spec.dnsPolicy, DNS_POLICIES);
  field.ifSet("securityContext", spec.securityContext, validatePodSecurity);
  if (spec.shareProcessNamespace && spec.hostPID) {
    const detail = "ShareProcessNamespace and HostPID cannot both be enabled";
    field.at("securityContext.shareProcessNamespace").invalid(true, detail);
  }
  validateScheduling(spec, field);
  validateDns(spec, field.at("dnsConfig"));
  for (const [name, rule] of NAMES) {
    if (spec[name] !== undefined) field.at(name).follows(spec[name], rule);
  }
  field.at("activeDeadlineSeconds").between(spec.activeDeadlineSeconds, 1, MAX_ID);
  field.at("preemptionPolicy").oneOf(spec.preemptionPolicy, PREEMPTION_POLICIES);
  field.each("readinessGates", spec.readinessGates, ({ conditionType }, gate) =>
    gate.at("conditionType").follows(conditionType, qualifiedName),
  );
  field.each("hostAliases", spec.hostAliases, ({ ip, hostnames }, alias) => {
    alias.at("ip").follows(ip, ipAddress);
    alias.each("hostnames", hostnames, (name, item) => item.follows(name, dnsSubdomain));
  });
}

function validateGates(gates: { name: string }[], field: Field): void {
  const names = new Set<string>();
  for (const [index, { name }] of gates.entries()) {
    field.item(index).follows(name, qualifiedName);
    field.item(index).unique(name, names);
  }
}

function validateHostPorts(spec: PodSpec, field: Field): void {
  field.each("containers", spec.containers, ({ ports }, container) =>
    container.each("ports", ports, ({ hostPort, containerPort }, port) => {
      if (!hostPort || hostPort === containerPort) return;
      port
        .at("hostPort")
        .invalid(hostPort, "must match `containerPort` when `hostNetwork` is true");
    }),
  );
}

function validatePodSecurity(context: PodSecurityContext, field: Field): void {
  field.at("fsGroup").between(context.fsGroup, 0, MAX_ID);
  validateIdentity(context, field);
  field.each("supplementalGroups", context.supplementalGroups, (id, item) =>
    item.between(id, 0, MAX_ID),
  );
  field.each("sysctls", context.sysctls, ({ name }, item) =>
    item.at("name").needs(name, sysctlName),
  );
  field.at("fsGroupChangePolicy").oneOf(context.fsGroupChangePolicy, ["Always", "OnRootMismatch"]);
}

function validateDns({ dnsPolicy, dnsConfig }: PodSpec, field: Field): void {
  const servers = dnsConfig?.nameservers;
  if (dnsPolicy === "None" && !dnsConfig) {
    field.required("must provide `dnsConfig` when `dnsPolicy` is None");
  } else if (dnsPolicy === "None") {
    const detail = "must provide at least one DNS nameserver when `dnsPolicy` is None";
    field.at("nameservers").present(servers, detail);
  }
  if (servers && servers.length > 3) {
    field.at("nameservers").invalid(servers, "must not have more than 3 nameservers");
  }
  field.each("nameservers", servers, (address, item) => item.follows(address, ipAddress));
  field.each("searches", dnsConfig?.searches, (domain, item) => {
    // A search domain may also hold underscores, and end with a dot.
    const plain = domain.replaceAll("_", "a").replace(/\.$/, "");
    for (const problem of domain === "." ? [] : dnsSubdomain(plain)) item.invalid(domain, problem);
  });
  field.each("options", dnsConfig?.options, ({ name }, item) =>
    item.present(name, "must not be empty"),
  );
}
