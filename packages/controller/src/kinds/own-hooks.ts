import type { KubeObject } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { copyOf } from "../resources.js";
import type { AdmissionHooks } from "../webhooks/admission.js";
import type { StandardSchema } from "./standard-schema.js";

type Hooks = AdmissionHooks<KubeObject>;

/** A defined kind's hooks, kept from the two cases that their authors do not think of. */
export function ownHooks(given: Hooks, spec: StandardSchema): Hooks {
  // The server checks the schema only after defaulting. If a hook trips over an invalid object,
  // the schema's message is the one that helps.
  const setDefaults: Hooks["default"] = async (object, context) => {
    const original = copyOf(object);
    try {
      return await given.default?.(object, context);
    } catch (error) {
      const verdict = await spec["~standard"].validate?.(original.spec);
      if (error instanceof TypeError && Object(verdict).issues) return original;
      throw error;
    }
  };

  // An object that a newer rule finds invalid must still be able to lose its finalizers.
  const validate: Hooks["validate"] = (object, context) => {
    const isLeaving = context.operation === "UPDATE" && object.metadata.deletionTimestamp;
    if (isLeaving && jsonEqual(object.spec, context.old?.spec)) return undefined;
    return given.validate?.(object, context);
  };

  const { operations, failurePolicy } = given;
  return {
    default: given.default && setDefaults,
    validate: given.validate && validate,
    operations,
    failurePolicy,
  };
}
