import type { Namespace } from "../../../structs/generated/types.js";
import { builtinFinalizer } from "../../../validation/metadata.js";
import { dnsLabel, qualifiedName } from "../../../validation/names.js";
import { filling, type Group, type Rules } from "../rules.js";

function labelWithName({ metadata }: Namespace): void {
  if (metadata.name)
    metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
}

const namespace: Rules<Namespace> = {
  name: dnsLabel,
  returnsDeletedObject: true,
  prepare(object, old) {
    // A generated name is not known until now.
    labelWithName(object);
    const { finalizers = [] } = object.spec;
    if (old) object.spec = old.spec;
    else if (!finalizers.includes("kubernetes"))
      object.spec.finalizers = [...finalizers, "kubernetes"];
  },
  validate({ spec }, root) {
    for (const name of spec.finalizers ?? []) {
      root.at("spec.finalizers").follows(name, qualifiedName);
      root.at("spec.finalizers").follows(name, builtinFinalizer);
    }
  },
  validateStatus({ metadata, status: { phase } }, root) {
    const [expected, state] = metadata.deletionTimestamp
      ? ["Terminating", "not empty"]
      : ["Active", "empty"];
    if (phase === expected) return;
    root
      .at("status.Phase")
      .invalid(phase, `may only be '${expected}' if \`deletionTimestamp\` is ${state}`);
  },
};

export const namespaces: Group = {
  defaults: {
    Namespace: labelWithName,
    NamespaceStatus: filling({ phase: "Active" }),
  },
  kinds: { Namespace: namespace },
};
