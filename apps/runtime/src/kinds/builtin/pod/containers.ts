import type {
  Container,
  LifecycleHandler,
  PodSecurityContext,
  PodSpec,
  Probe,
  SecurityContext,
} from "../../generated/types.js";
import type { Field } from "../../validation/field.js";
import {
  dnsLabel,
  headerName,
  PROTOCOLS,
  portName,
  relativePath,
  validatePort,
} from "../../validation/names.js";
import { validateRequirements } from "../../validation/resources.js";
import { validateEnvironment } from "./environment.js";

const PULL_POLICIES = ["Always", "IfNotPresent", "Never"];
const MESSAGE_POLICIES = ["File", "FallbackToLogsOnError"];
const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"] as const;
const PROBE_NUMBERS = [
  "initialDelaySeconds",
  "timeoutSeconds",
  "periodSeconds",
  "successThreshold",
  "failureThreshold",
] as const;

/** `volumes` names the valid volumes. */
export function validateContainers(spec: PodSpec, volumes: Set<string>, field: Field): void {
  const names = new Set<string>();
  const hostPorts = new Set<string>();
  if (!spec.containers) field.at("containers").required();
  field.each("containers", spec.containers, (container, item) => {
    validateContainer(container, volumes, hostPorts, item);
    item.at("name").unique(container.name, names);
    validateChecks(container, item);
  });
  field.each("initContainers", spec.initContainers, (container, item) => {
    // They run one at a time, so they may share a host port.
    validateContainer(container, volumes, new Set(), item);
    item.at("restartPolicy").oneOf(container.restartPolicy, ["Always"]);
    item.at("name").unique(container.name, names);
    if (container.restartPolicy === "Always") return validateChecks(container, item);
    for (const name of ["lifecycle", ...PROBES] as const) {
      const detail = "may not be set for init containers without restartPolicy=Always";
      if (container[name]) item.at(name).forbidden(detail);
    }
  });
}

function validateContainer(
  container: Container,
  volumes: Set<string>,
  hostPorts: Set<string>,
  field: Field,
): void {
  field.at("name").needs(container.name, dnsLabel);
  field.at("image").present(container.image);
  field.at("terminationMessagePolicy").oneOf(container.terminationMessagePolicy, MESSAGE_POLICIES);
  validatePorts(container, hostPorts, field);
  validateEnvironment(container, field);
  validateMounts(container, volumes, field);
  field.at("imagePullPolicy").oneOf(container.imagePullPolicy, PULL_POLICIES);
  for (const { resourceName, restartPolicy } of container.resizePolicy ?? []) {
    field.at("resizePolicy").oneOf(resourceName, ["cpu", "memory"]);
    field.at("resizePolicy").oneOf(restartPolicy, ["NotRequired", "RestartContainer"]);
  }
  validateRequirements(container.resources, field.at("resources"));
  field.ifSet("securityContext", container.securityContext, validateSecurityContext);
}

function validatePorts({ ports }: Container, hostPorts: Set<string>, container: Field): void {
  const names = new Set<string>();
  container.each("ports", ports, ({ name, containerPort, hostPort, hostIP, protocol }, field) => {
    if (name && field.passes(() => field.at("name").follows(name, portName))) {
      field.at("name").unique(name, names);
    }
    if (containerPort === 0) field.at("containerPort").required();
    else validatePort(containerPort, field.at("containerPort"));
    if (hostPort) {
      validatePort(hostPort, field.at("hostPort"));
      field.at("hostPort").unique(`${protocol}/${hostIP ?? ""}/${hostPort}`, hostPorts);
    }
    field.at("protocol").oneOf(protocol, PROTOCOLS);
  });
}

function validateMounts(container: Container, volumes: Set<string>, parent: Field): void {
  const paths = new Set<string>();
  parent.each("volumeMounts", container.volumeMounts, (mount, field) => {
    const { name, mountPath, subPath, subPathExpr, mountPropagation } = mount;
    field.at("name").present(name);
    if (!volumes.has(name)) field.at("name").notFound(name);
    field.at("mountPath").present(mountPath);
    if (paths.has(mountPath)) field.at("mountPath").invalid(mountPath, "must be unique");
    paths.add(mountPath);
    // Kubernetes reports these without the mount's position.
    parent.at("volumeMounts.subPath").follows(subPath, relativePath);
    parent.at("volumeMounts.subPathExpr").follows(subPathExpr, relativePath);
    if (subPath && subPathExpr) {
      field
        .at("subPathExpr")
        .invalid(subPathExpr, "subPathExpr and subPath are mutually exclusive");
    }
    const propagation = parent.at("volumeMounts.mountPropagation");
    propagation.oneOf(mountPropagation, ["Bidirectional", "HostToContainer", "None"]);
    if (mountPropagation === "Bidirectional" && !container.securityContext?.privileged) {
      propagation.forbidden(
        "Bidirectional mount propagation is available only to privileged containers",
      );
    }
  });
}

function validateChecks(container: Container, field: Field): void {
  if (container.lifecycle) {
    field.ifSet("lifecycle.postStart", container.lifecycle.postStart, validateHandler);
    field.ifSet("lifecycle.preStop", container.lifecycle.preStop, validateHandler);
  }
  for (const name of PROBES) {
    const probe = container[name];
    if (probe) validateProbe(probe, name === "readinessProbe", field.at(name));
  }
}

function validateProbe(probe: Probe, isReadiness: boolean, field: Field): void {
  const { successThreshold, terminationGracePeriodSeconds: grace } = probe;
  validateHandler(probe, field);
  field.allNonNegative(probe, PROBE_NUMBERS);
  field.ifSet("terminationGracePeriodSeconds", grace, (_, place) => {
    place.positive(grace);
    if (isReadiness) place.invalid(grace, "must not be set for readinessProbes");
  });
  if (!isReadiness && successThreshold !== 1) {
    field.at("successThreshold").invalid(successThreshold, "must be 1");
  }
}

function validateHandler(handler: Probe & LifecycleHandler, field: Field): void {
  const [first, ...others] = HANDLERS.filter((name) => handler[name]);
  const { exec, httpGet, tcpSocket, grpc } = handler;
  const action = httpGet ?? tcpSocket ?? grpc;
  if (!first) field.required("must specify a handler type");
  else if (exec) field.at("exec.command").present(exec.command);
  else if (action) validatePort(action.port, field.at(`${first}.port`));
  if (httpGet && !exec) {
    field.at("httpGet.scheme").oneOf(httpGet.scheme, ["HTTP", "HTTPS"]);
    for (const { name } of httpGet.httpHeaders ?? []) {
      field.at("httpGet.httpHeaders").follows(name, headerName);
    }
  }
  for (const name of others) field.at(name).forbidden("may not specify more than 1 handler type");
}

export const MAX_ID = 2 ** 31 - 1;

/** What the security contexts of a pod and of a container share. */
export function validateIdentity(
  context: SecurityContext | PodSecurityContext,
  field: Field,
): void {
  field.at("runAsUser").between(context.runAsUser, 0, MAX_ID);
  field.at("runAsGroup").between(context.runAsGroup, 0, MAX_ID);
  field.ifSet("appArmorProfile.type", context.appArmorProfile?.type, (type, place) =>
    place.oneOf(type, ["Localhost", "RuntimeDefault", "Unconfined"]),
  );
  field.ifSet("seccompProfile", context.seccompProfile, ({ type, localhostProfile }, profile) => {
    if (type === "") profile.at("type").required("type is required when seccompProfile is set");
    else profile.at("type").oneOf(type, ["Localhost", "RuntimeDefault", "Unconfined"]);
    const path = profile.at("localhostProfile");
    if (type === "Localhost")
      path.present(localhostProfile, "must be set when seccomp type is Localhost");
    else if (localhostProfile !== undefined) {
      path.invalid(context.seccompProfile, "can only be set when seccomp type is Localhost");
    }
  });
}

function validateSecurityContext(context: SecurityContext, field: Field): void {
  field.at("procMount").oneOf(context.procMount, ["Default", "Unmasked"]);
  validateIdentity(context, field);
  if (context.allowPrivilegeEscalation !== false) return;
  const lead = "cannot set `allowPrivilegeEscalation` to false and";
  if (context.privileged) field.invalid(context, `${lead} \`privileged\` to true`);
  if (context.capabilities?.add?.includes("CAP_SYS_ADMIN")) {
    field.invalid(context, `${lead} \`capabilities.Add\` CAP_SYS_ADMIN`);
  }
}
