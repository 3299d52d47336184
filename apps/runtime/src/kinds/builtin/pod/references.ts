// The checks of a container that depend on the rest of its Pod.
import type { Container, PodSpec } from "../../generated/types.js";
import type { Field } from "../../validation/field.js";

export function validateReferences(spec: PodSpec, volumes: Set<string>, field: Field): void {
  const claims = new Set<string>();
  field.each("resourceClaims", spec.resourceClaims, (claim, item) => {
    item.at("name").unique(claim.name, claims);
    if (claim.resourceClaimName === undefined && claim.resourceClaimTemplateName === undefined) {
      item.invalid(claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
    }
  });
  for (const list of ["containers", "initContainers"] as const) {
    field.each(list, spec[list], (container, item) => {
      validateSleeps(container, spec.terminationGracePeriodSeconds ?? 0, item);
      item.each("volumeDevices", container.volumeDevices, ({ name }, device) => {
        if (!volumes.has(name)) device.at("name").notFound(name);
      });
      item.each("resources.claims", container.resources.claims, ({ name }, claim) => {
        if (!claims.has(name)) claim.notFound(name);
      });
    });
  }
}

function validateSleeps({ lifecycle }: Container, graceSeconds: number, field: Field): void {
  for (const hook of ["postStart", "preStop"] as const) {
    const seconds = lifecycle?.[hook]?.sleep?.seconds;
    if (seconds === undefined || (seconds >= 0 && seconds <= graceSeconds)) continue;
    const detail = `must be non-negative and less than terminationGracePeriodSeconds (${graceSeconds})`;
    field.at(`lifecycle.${hook}.sleep`).invalid(seconds, detail);
  }
}
