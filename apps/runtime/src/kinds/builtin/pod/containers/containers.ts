import type { Container, PodSpec } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { dnsLabel, PROTOCOLS, portName, validatePort } from "../../../../validation/names.js";
import { validateRequirements } from "../../../../validation/resources.js";
import { validateEnvironment } from "./environment.js";
import { type Volumes, validateMounts } from "./mounts.js";
import { PROBES, validateProbesAndHooks } from "./probes.js";

const PULL_POLICIES = ["Always", "IfNotPresent", "Never"];
const MESSAGE_POLICIES = ["File", "FallbackToLogsOnError"];
const NOT_EPHEMERAL = [
  "ports",
  "resizePolicy",
  "restartPolicy",
  "restartPolicyRules",
  "lifecycle",
  ...PROBES,
];

export function validateContainers(spec: PodSpec, volumes: Volumes, field: Field): void {
  const names = new Set<string>();
  const hostPorts = new Set<string>();
  const grace = spec.terminationGracePeriodSeconds ?? 0;
  if (!spec.containers) field.at("containers").required();
  field.each("containers", spec.containers, (container, item) => {
    validateContainer(container, spec, volumes, item);
    item.at("name").unique(container.name, names);
    validateProbesAndHooks(container, grace, item);
    validateHostPorts(container, hostPorts, item);
  });
  field.each("initContainers", spec.initContainers, (container, item) => {
    validateContainer(container, spec, volumes, item);
    item.at("name").unique(container.name, names);
    // They run one at a time, so they may share a host port. Kubernetes reports each as the first.
    validateHostPorts(container, new Set(), field.at("initContainers").item(0));
    if (container.restartPolicy === "Always") validateProbesAndHooks(container, grace, item);
    else
      item.forbidsAll(
        container,
        ["lifecycle", ...PROBES],
        "may not be set for init containers without restartPolicy=Always",
      );
  });
  if (spec.ephemeralContainers) validateEphemeralContainers(spec, volumes, names, field);
}

function validateEphemeralContainers(
  spec: PodSpec,
  volumes: Volumes,
  targets: ReadonlySet<string>,
  field: Field,
): void {
  const names = new Set(targets);
  const detail = "cannot be set for an Ephemeral Container";
  field.each("ephemeralContainers", spec.ephemeralContainers, (container, item) => {
    const { name, targetContainerName: target, resources } = container;
    validateContainer(container, spec, volumes, item);
    validateImageSpacing(container, item);
    item.at("name").unique(name, names);
    if (target && !targets.has(target)) item.at("targetContainerName").notFound(target);
    item.forbidsAll(container, NOT_EPHEMERAL, detail);
    if (Object.keys(resources).length > 0) item.at("resources").forbidden(detail);
    item.each("volumeMounts", container.volumeMounts, (mount, place) =>
      place.forbidsAll(mount, ["subPath", "subPathExpr"], detail),
    );
  });
}

/** A template may have a blank image, for a webhook to fill in. A Pod may not. */
export function validateImageSpacing({ image = "" }: Container, field: Field): void {
  if (image !== image.trim())
    field.at("image").invalid(image, "must not have leading or trailing whitespace");
}

function validateContainer(
  container: Container,
  spec: PodSpec,
  volumes: Volumes,
  field: Field,
): void {
  field.at("name").needs(container.name, dnsLabel);
  field.at("image").present(container.image);
  field.at("terminationMessagePolicy").oneOf(container.terminationMessagePolicy, MESSAGE_POLICIES);
  validatePorts(container, field);
  validateEnvironment(container, field);
  validateMounts(container, volumes, field);
  field.at("imagePullPolicy").oneOf(container.imagePullPolicy, PULL_POLICIES);
  validateRequirements(container.resources, field.at("resources"));
  if (container.resizePolicy) validateResizePolicy(container, spec, field.at("resizePolicy"));
}

function validateResizePolicy({ resizePolicy = [] }: Container, spec: PodSpec, field: Field): void {
  const resources = new Set<string>();
  for (const [index, { resourceName, restartPolicy }] of resizePolicy.entries()) {
    field.item(index).unique(resourceName, resources);
    field.needsOneOf(resourceName, ["cpu", "memory"]);
    field.needsOneOf(restartPolicy, ["NotRequired", "RestartContainer"]);
    if (spec.restartPolicy === "Never" && restartPolicy !== "NotRequired") {
      field.invalid(restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  }
}

function validatePorts({ ports }: Container, container: Field): void {
  const names = new Set<string>();
  container.each("ports", ports, ({ name, containerPort, hostPort, protocol }, field) => {
    if (name && field.passes(() => field.at("name").follows(name, portName)))
      field.at("name").unique(name, names);
    if (containerPort === 0) field.at("containerPort").required();
    else validatePort(containerPort, field.at("containerPort"));
    if (hostPort) validatePort(hostPort, field.at("hostPort"));
    field.at("protocol").oneOf(protocol, PROTOCOLS);
  });
}

function validateHostPorts({ ports }: Container, taken: Set<string>, container: Field): void {
  container.each("ports", ports, ({ hostPort, hostIP = "", protocol }, field) => {
    if (hostPort) field.at("hostPort").unique(`${protocol}/${hostIP}/${hostPort}`, taken);
  });
}
