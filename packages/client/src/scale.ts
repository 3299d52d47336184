import type { BuiltinKind } from "./builtin.js";
import type { Scale } from "./generated/kinds.js";
import type { Resource } from "./resource.js";

/** The `scale` subresource of a kind that has one. A Scale goes by the name of what it scales. */
export function scaleOf(parent: Resource): BuiltinKind<Scale> {
  const { namespaced } = parent;
  return {
    group: "autoscaling",
    version: "v1",
    kind: "Scale",
    plural: "scale",
    namespaced,
    parent,
  };
}
