import { jsonEqual } from "@slipway/core";
import type { StorageClass, VolumeAttributesClass } from "../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../validation/field.js";
import { qualifiedName } from "../../../validation/names.js";
import { filling, type Group, protectInUse, type Rules } from "../rules.js";

const MAX_PARAMETERS = 512;
const MAX_PARAMETER_BYTES = 256 * 1024;

const provisioner: TextRule = (name) => qualifiedName(name.toLowerCase());

function validateParameters(parameters: Record<string, string> = {}, field: Field): void {
  const entries = Object.entries(parameters);
  if (entries.length > MAX_PARAMETERS) field.tooLong(MAX_PARAMETERS);
  if ("" in parameters) field.invalid("", "field can not be empty.");
  field.atMostBytes(entries.flat().join(""), MAX_PARAMETER_BYTES);
}

function forbidChanges<T extends StorageClass | VolumeAttributesClass>(
  object: T,
  old: T,
  names: (keyof T & string)[],
  root: Field,
): void {
  for (const name of names) {
    const [value, before] = [object[name], old[name]] as [string, string];
    if (!jsonEqual(value, before)) root.at(name).forbidden(`updates to ${name} are forbidden.`);
  }
}

function validateTopologies({ allowedTopologies }: StorageClass, root: Field): void {
  const terms = new Set<string>();
  root.each("allowedTopologies", allowedTopologies, ({ matchLabelExpressions = [] }, term) => {
    const keys = new Set<string>();
    term.each("matchLabelExpressions", matchLabelExpressions, ({ key, values }, requirement) => {
      const seen = new Set<string>();
      requirement.at("values").present(values);
      requirement.each("values", values, (value, item) => item.unique(value, seen));
      requirement.at("key").follows(key, qualifiedName);
      requirement.at("key").unique(key, keys);
    });
    const meaning = matchLabelExpressions
      .map(({ key, values }) => JSON.stringify([key, values?.toSorted()]))
      .sort();
    // Kubernetes takes a term with no requirement for a repeat of the terms that it has yet to read.
    if (meaning.length === 0) term.at("matchLabelExpressions").duplicate("");
    else term.at("matchLabelExpressions").unique(meaning.join(), terms, "");
  });
}

const storageClass: Rules<StorageClass> = {
  returnsDeletedObject: true,
  validate(object, root, old) {
    root.at("provisioner").needs(object.provisioner, provisioner);
    validateParameters(object.parameters, root.at("parameters"));
    if (object.reclaimPolicy)
      root.at("reclaimPolicy").oneOf(object.reclaimPolicy, ["Delete", "Retain"]);
    root
      .at("volumeBindingMode")
      .oneOf(object.volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]);
    validateTopologies(object, root);
    if (!old) return;
    forbidChanges(object, old, ["parameters", "provisioner", "reclaimPolicy"], root);
    root.allImmutable(object, old, ["volumeBindingMode"]);
  },
};

const attributesClass: Rules<VolumeAttributesClass> = {
  returnsDeletedObject: true,
  prepare(object, old, context) {
    if (!old) protectInUse(object, "kubernetes.io/vac-protection", context);
  },
  validate(object, root, old) {
    root.at("driverName").needs(object.driverName, provisioner);
    validateParameters(object.parameters, root.at("parameters"));
    if (!object.parameters)
      root.at("parameters").required("must contain at least one key/value pair");
    if (old) forbidChanges(object, old, ["driverName", "parameters"], root);
  },
};

export const storageClasses: Group = {
  defaults: { StorageClass: filling({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }) },
  kinds: { StorageClass: storageClass, VolumeAttributesClass: attributesClass },
};
