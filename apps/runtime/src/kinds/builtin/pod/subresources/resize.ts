import { jsonEqual } from "@slipway/core";
import type { Container, Pod } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { compareQuantities } from "../../../../validation/resources.js";
import { assign, type SubresourceRules } from "../../rules.js";
import { isMirror } from "../mirror.js";
import { qualityOfService, validatePod } from "../pod.js";
import { forbidWhole } from "./ephemeral-containers.js";

const LISTS = ["containers", "initContainers"] as const;
const AMOUNTS = ["requests", "limits"] as const;
const RESIZABLE = ["cpu", "memory"];

/** Changes the CPU and memory of a Pod's containers and sidecars in place. */
export const resize: SubresourceRules<Pod> = {
  ignores: [["metadata"], ["status"]],
  prepare(pod, old) {
    const given = pod.spec;
    pod.spec = { ...old.spec };
    for (const list of LISTS) assign(pod.spec, list, resized(given[list], old.spec[list]));
  },
  validate(pod, root, old) {
    const obstacle = obstacleTo(old);
    if (obstacle) return forbidWhole(root, obstacle);
    validatePod(pod, root);
    const spec = root.at("spec");
    const { qosClass = qualityOfService(old.spec), containerStatuses } = old.status;
    if (qualityOfService(pod.spec) !== qosClass) {
      spec.invalid(qosClass, "Pod QOS Class may not change as a result of resizing");
    }
    // A kubelet that can resize reports the resources of what it runs.
    const running = containerStatuses?.find(({ state }) => state.running);
    if (running && !running.resources)
      spec.forbidden("Pod running on node without support for resize");
    if (!spec.passes(() => validateSameContainers(pod, old, spec))) return;
    for (const list of LISTS) {
      spec.each(list, pod.spec[list], (container, field) => {
        const before = old.spec[list]?.find(({ name }) => name === container.name) as Container;
        validateResized(container, before, list === "initContainers", { field, spec });
      });
    }
  },
};

type Containers = Pod["spec"]["initContainers"];

/** The old containers with the given sizes. Other containers are left for validation to refuse. */
function resized(given: Containers | null, old: Containers | null): Containers {
  const namesOf = (list: Containers | null) => list?.map(({ name }) => name);
  if (!given || !old || !jsonEqual(namesOf(given), namesOf(old))) return given ?? undefined;
  return given.map(({ resources, resizePolicy }, index) => {
    const container = { ...(old[index] as Container), resources };
    assign(container, "resizePolicy", resizePolicy);
    return container;
  });
}

function obstacleTo(pod: Pod): string | undefined {
  const { resources, os } = pod.spec;
  if (resources?.requests || resources?.limits)
    return "pods with pod-level resources cannot be resized";
  if (isMirror(pod)) return "static pods cannot be resized";
  return os?.name === "windows" ? "windows pods cannot be resized" : undefined;
}

function validateSameContainers(pod: Pod, old: Pod, spec: Field): void {
  for (const list of LISTS) {
    const [given, before] = [pod.spec[list] ?? [], old.spec[list] ?? []];
    if (given.length !== before.length) {
      spec.at(list).forbidden(`${list} may not be added or removed on resize`);
      continue;
    }
    for (const [index, { name }] of given.entries()) {
      if (name === before[index]?.name) continue;
      const field = spec.at(list).item(index).at("name");
      field.forbidden(`${list} may not be renamed or reordered on resize`);
    }
  }
}

function validateResized(
  container: Container,
  old: Container,
  isInit: boolean,
  { field, spec }: Readonly<{ field: Field; spec: Field }>,
): void {
  if (isInit && old.restartPolicy !== "Always") {
    if (!differs(container, old, [])) return;
    spec.forbidden("resources for non-sidecar init containers are immutable");
    return;
  }
  for (const amount of AMOUNTS) {
    const names = Object.keys(old.resources[amount] ?? {});
    if (names.every((name) => container.resources[amount]?.[name] !== undefined)) continue;
    field.at(`resources.${amount}`).forbidden(`resource ${amount} cannot be removed`);
  }
  // Kubernetes refuses to resize a Pod in which one of these containers has claims.
  if (!differs(container, old, RESIZABLE) && !old.resources.claims) return;
  const scope = isInit ? " for sidecar containers" : "";
  spec.forbidden(`only cpu and memory resources${scope} are mutable`);
}

/** Whether anything has changed but the amounts of the resources that are `free` to. */
function differs(container: Container, before: Container, free: string[]): boolean {
  const [{ resources }, { resources: old }] = [container, before];
  if (!jsonEqual(container.resizePolicy, before.resizePolicy)) return true;
  if (!jsonEqual(resources.claims, old.claims)) return true;
  return AMOUNTS.some((amount) =>
    Object.keys({ ...resources[amount], ...old[amount] }).some((name) => {
      if (free.includes(name)) return false;
      const [now, then] = [resources[amount]?.[name], old[amount]?.[name]];
      return now === undefined || then === undefined || compareQuantities(now, then) !== 0;
    }),
  );
}
