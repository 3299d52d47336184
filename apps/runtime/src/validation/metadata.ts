import type { ObjectMeta, OwnerReference } from "../structs/generated/types.js";
import type { Field, TextRule } from "./field.js";
import { validateAnnotations, validateLabels } from "./labels.js";
import { asPrefix, dnsLabel, qualifiedName } from "./names.js";

const STANDARD_FINALIZERS = ["kubernetes", "orphan", "foregroundDeletion"];

export function isBareFinalizer(finalizer: string): boolean {
  return !finalizer.includes("/") && !STANDARD_FINALIZERS.includes(finalizer);
}

export const builtinFinalizer: TextRule = (text) =>
  isBareFinalizer(text)
    ? ["name is neither a standard finalizer name nor is it fully qualified"]
    : [];

/** `old` is absent on a create. */
export function validateMetadata(
  metadata: ObjectMeta,
  old: ObjectMeta | undefined,
  nameRule: TextRule,
  field: Field,
): void {
  if (old) validateMetadataChange(metadata, old, field);
  validateName(metadata, nameRule, field);
  field.at("generation").nonNegative(metadata.generation);
  validateLabels(metadata.labels, field.at("labels"));
  validateAnnotations(metadata.annotations, field.at("annotations"));
  field.ifSet("ownerReferences", metadata.ownerReferences, validateOwners);
  field.ifSet("finalizers", metadata.finalizers, validateFinalizers);
}

function validateName({ name, generateName, namespace }: ObjectMeta, rule: TextRule, field: Field) {
  field.at("generateName").follows(generateName, asPrefix(rule));
  field.at("name").present(name, "name or generateName is required");
  field.at("name").follows(name, rule);
  field.at("namespace").follows(namespace, dnsLabel);
}

function validateMetadataChange(metadata: ObjectMeta, old: ObjectMeta, field: Field): void {
  if (old.deletionTimestamp) {
    const known = new Set(old.finalizers);
    const added = (metadata.finalizers ?? []).filter((name) => !known.has(name)).sort();
    const list = added.map((name) => JSON.stringify(name)).join(", ");
    const lead = "no new finalizers can be added if the object is being deleted";
    if (list) field.at("finalizers").forbidden(`${lead}, found new finalizers []string{${list}}`);
  }
  field.allImmutable(metadata, old, [
    "name",
    "namespace",
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
  ]);
}

function validateOwners(owners: OwnerReference[], field: Field): void {
  for (const owner of owners) {
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion)) {
      field.at("apiVersion").invalid(owner.apiVersion, "version must not be empty");
    }
    for (const key of ["kind", "name", "uid"] as const) {
      if (!owner[key]) field.at(key).invalid("", "must not be empty");
    }
    if (owner.apiVersion === "v1" && owner.kind === "Event") {
      field.invalid(owner, "/v1, Kind=Event is disallowed from being an owner");
    }
  }
  const [first, second] = owners
    .filter(({ controller }) => controller)
    .map(({ kind, name }) => `${kind}/${name}`);
  if (second) {
    const found = `Found "true" in references for ${first} and ${second}`;
    field.invalid(owners, `Only one reference can have Controller set to true. ${found}`);
  }
}

function validateFinalizers(finalizers: string[], field: Field): void {
  for (const finalizer of finalizers) field.follows(finalizer, qualifiedName);
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    field.invalid(finalizers, "finalizer orphan and foregroundDeletion cannot be both set");
  }
}
