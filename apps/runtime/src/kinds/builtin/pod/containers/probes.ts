// A container's probes and lifecycle hooks.
import type { Container, LifecycleHandler, Probe } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { headerName, validatePort } from "../../../../validation/names.js";

export const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"] as const;
const PROBE_NUMBERS = [
  "initialDelaySeconds",
  "timeoutSeconds",
  "periodSeconds",
  "successThreshold",
  "failureThreshold",
] as const;

/** `graceSeconds` is the Pod's termination grace period. */
export function validateProbesAndHooks(
  container: Container,
  graceSeconds: number,
  field: Field,
): void {
  for (const hook of ["postStart", "preStop"] as const) {
    const handler = container.lifecycle?.[hook];
    if (handler) validateHandler(handler, graceSeconds, field.at(`lifecycle.${hook}`));
  }
  for (const name of PROBES) {
    const probe = container[name];
    if (probe) validateProbe(probe, name === "readinessProbe", field.at(name));
  }
}

function validateProbe(probe: Probe, isReadiness: boolean, field: Field): void {
  const { successThreshold, terminationGracePeriodSeconds: grace } = probe;
  validateHandler(probe, 0, field);
  field.allNonNegative(probe, PROBE_NUMBERS);
  field.ifSet("terminationGracePeriodSeconds", grace, (_, place) => {
    place.positive(grace);
    if (isReadiness) place.invalid(grace, "must not be set for readinessProbes");
  });
  if (!isReadiness && successThreshold !== 1)
    field.at("successThreshold").invalid(successThreshold, "must be 1");
}

function validateHandler(
  handler: Probe & LifecycleHandler,
  graceSeconds: number,
  field: Field,
): void {
  const chosen = field.firstOf(handler, HANDLERS, "handler type");
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  const action = httpGet ?? tcpSocket ?? grpc;
  if (exec) field.at("exec.command").present(exec.command);
  else if (action) validatePort(action.port, field.at(`${chosen}.port`));
  else if (sleep && (sleep.seconds < 0 || sleep.seconds > graceSeconds)) {
    field
      .at("sleep")
      .invalid(
        sleep.seconds,
        `must be non-negative and less than terminationGracePeriodSeconds (${graceSeconds})`,
      );
  }
  if (chosen !== "httpGet") return;
  field.at("httpGet.scheme").oneOf(httpGet?.scheme, ["HTTP", "HTTPS"]);
  for (const { name } of httpGet?.httpHeaders ?? [])
    field.at("httpGet.httpHeaders").follows(name, headerName);
}
