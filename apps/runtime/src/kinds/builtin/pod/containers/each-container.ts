import type { Container, PodSpec } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";

const LISTS = ["initContainers", "containers", "ephemeralContainers"] as const;

/** Visits containers of every sort. `field` is the spec's. */
export function eachContainer(
  spec: PodSpec,
  field: Field,
  visit: (container: Container, field: Field) => void,
): void {
  for (const list of LISTS) field.each<Container>(list, spec[list], visit);
}

export function containersOf(spec: PodSpec): Container[] {
  const { initContainers = [], containers, ephemeralContainers = [] } = spec;
  return [...initContainers, ...(containers ?? []), ...ephemeralContainers];
}
