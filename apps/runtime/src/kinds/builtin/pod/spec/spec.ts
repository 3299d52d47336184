import type { PodSpec, PodTemplateSpec, Volume } from "../../../../structs/generated/types.js";
import { ipAddress } from "../../../../validation/addresses.js";
import type { Field } from "../../../../validation/field.js";
import { validateAnnotations, validateLabels } from "../../../../validation/labels.js";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../../validation/names.js";
import { validatePodAnnotations, validateProfilesAgree } from "../annotations.js";
import { validateContainers } from "../containers/containers.js";
import { validatePodResources } from "./resources.js";
import { validateScheduling } from "./scheduling.js";
import { MAX_ID, validateSecurity } from "./security.js";
import { validateVolumes } from "./volumes.js";
import { validateOperatingSystem } from "./windows.js";

const MAX_SEARCHES = 32;
const MAX_SEARCH_CHARACTERS = 2048;
const RESTART_POLICIES = ["Always", "OnFailure", "Never"];
const DNS_POLICIES = ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"];
export const PREEMPTION_POLICIES = ["PreemptLowerPriority", "Never"];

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
  validatePodSpec(template.spec, field.at("spec"), { claimed });
  const { annotations } = template.metadata;
  if (annotations) {
    validatePodAnnotations(annotations, template.spec, field.at("annotations"));
    validateProfilesAgree(annotations, template.spec, field.at("spec"));
  }
  if (template.spec.ephemeralContainers) {
    field
      .at("spec.ephemeralContainers")
      .forbidden("ephemeral containers not allowed in pod template");
  }
}

/** `podName` is absent for a template. */
export function validatePodSpec(
  spec: PodSpec,
  field: Field,
  { claimed, podName }: Readonly<{ claimed?: string[]; podName?: string }>,
): void {
  const volumes = validateVolumes(withClaims(spec.volumes, claimed), podName, field);
  validateContainers(spec, volumes, field);
  validatePodResources(spec, field);
  validateSecurity(spec, field);
  validateOperatingSystem(spec, field);
  field.ifSet("schedulingGates", spec.schedulingGates, validateGates);
  if (spec.hostNetwork) validateHostPorts(spec, field);
  field.at("restartPolicy").oneOf(spec.restartPolicy, RESTART_POLICIES);
  field.at("dnsPolicy").oneOf(spec.dnsPolicy, DNS_POLICIES);
  validateScheduling(spec, field);
  validateDns(spec, field.at("dnsConfig"));
  for (const [name, rule] of NAMES) {
    if (spec[name] !== undefined) field.at(name).follows(spec[name], rule);
  }
  field.at("activeDeadlineSeconds").between(spec.activeDeadlineSeconds, 1, MAX_ID);
  field.ifSet("preemptionPolicy", spec.preemptionPolicy, (policy, place) =>
    place.needsOneOf(policy, PREEMPTION_POLICIES),
  );
  field.each("readinessGates", spec.readinessGates, ({ conditionType }, gate) =>
    gate.at("conditionType").follows(conditionType, qualifiedName),
  );
  field.each("hostAliases", spec.hostAliases, ({ ip, hostnames }, alias) => {
    alias.at("ip").follows(ip, ipAddress);
    alias.each("hostnames", hostnames, (name, item) => item.follows(name, dnsSubdomain));
  });
}

/** Kubernetes puts a StatefulSet's claims first, in the place of volumes of the same names, and counts from there. */
function withClaims(
  volumes: Volume[] | undefined,
  claimed: string[] | undefined,
): Volume[] | undefined {
  if (!claimed?.length) return volumes;
  const claims = [...new Set(claimed)].map((name) => ({
    name,
    persistentVolumeClaim: { claimName: name },
  }));
  return [...claims, ...(volumes ?? []).filter(({ name }) => !claimed.includes(name))];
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

function validateDns({ dnsPolicy, dnsConfig }: PodSpec, field: Field): void {
  const servers = dnsConfig?.nameservers;
  if (dnsPolicy === "None" && !dnsConfig) {
    field.required("must provide `dnsConfig` when `dnsPolicy` is None");
  } else if (dnsPolicy === "None" && !servers) {
    field
      .at("nameservers")
      .required("must provide at least one DNS nameserver when `dnsPolicy` is None");
    return;
  }
  const searches = dnsConfig?.searches ?? [];
  if (searches.length > MAX_SEARCHES)
    field.at("searches").invalid(searches, `must not have more than ${MAX_SEARCHES} search paths`);
  if (searches.join(" ").length > MAX_SEARCH_CHARACTERS) {
    field
      .at("searches")
      .invalid(
        searches,
        `must not have more than ${MAX_SEARCH_CHARACTERS} characters (including spaces) in the search list`,
      );
  }
  if (servers && servers.length > 3) {
    field.at("nameservers").invalid(servers, "must not have more than 3 nameservers");
  }
  field.each("nameservers", servers, (address, item) => item.follows(address, ipAddress));
  field.each("searches", searches, (domain, item) => {
    // A search domain may also hold underscores, and end with a dot.
    const plain = domain
      .replace(/\.$/, "")
      .replace(/(^|\.)_(?=[a-z0-9])/g, "$1a")
      .replace(/(?<=[^.])_(?=[^.])/g, "-");
    for (const problem of domain === "." ? [] : dnsSubdomain(plain)) item.invalid(domain, problem);
  });
  field.each("options", dnsConfig?.options, ({ name }, item) =>
    item.present(name, "must not be empty"),
  );
}
