import { jsonEqual } from "@slipway/core";
import type { Pod } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { assign, type SubresourceRules } from "../../rules.js";
import { isMirror } from "../mirror.js";
import { validatePod } from "../pod.js";

/** Kubernetes prints the empty path as `[]`. */
export function forbidWhole(root: Field, detail: string): void {
  root.item("").forbidden(detail);
}

/** Debugging containers may be added, and never changed or removed. */
export const ephemeralContainers: SubresourceRules<Pod> = {
  ignores: [["metadata"], ["status"]],
  prepare(pod, old) {
    const given = pod.spec.ephemeralContainers;
    pod.spec = { ...old.spec };
    assign(pod.spec, "ephemeralContainers", given);
  },
  validate(pod, root, old) {
    if (isMirror(old)) return forbidWhole(root, "static pods do not support ephemeral containers");
    validatePod(pod, root);
    const given = new Map(pod.spec.ephemeralContainers?.map((it) => [it.name, it]));
    for (const existing of old.spec.ephemeralContainers ?? []) {
      const { name } = existing;
      if (jsonEqual(given.get(name), existing)) continue;
      const fate = given.has(name) ? "changed" : "removed";
      root
        .at("spec.ephemeralContainers")
        .forbidden(`existing ephemeral containers "${name}" may not be ${fate}\n`);
    }
  },
};
