import { isTrue } from "../../../conventions/conditions.js";
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionSpec,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dns1035Label, dnsSubdomain, kindName } from "../../../validation/names.js";
import { validateClientConfig, validateReviewVersions } from "../../../validation/webhook.js";
import { validateSchemas, validateVersions } from "./versions.js";

export async function validateDefinition(
  crd: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  root: Field,
): Promise<void> {
  const { metadata, spec } = crd;
  const field = root.at("spec");
  if (!old && metadata.name && metadata.name !== `${spec.names.plural}.${spec.group}`) {
    root.at("metadata.name").invalid(metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
  validateNames(spec, field);
  validateVersions(spec.versions ?? [], field);
  await validateSchemas(spec.versions ?? [], old?.spec.versions ?? [], field);
  field.ifSet("conversion", spec.conversion, validateConversion);
  if (spec.preserveUnknownFields) {
    const advice =
      "set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
    field.at("preserveUnknownFields").invalid(true, `cannot set to true, ${advice}`);
  }
  if (old) {
    const isEstablished = isTrue(old.status.conditions, "Established");
    field.allImmutable(spec, old.spec, isEstablished ? ["scope", "group"] : ["group"]);
    field
      .at("names")
      .allImmutable(spec.names, old.spec.names, isEstablished ? ["kind", "plural"] : ["plural"]);
  }
  validateStoredVersions(crd, root.at("status"));
  if (!old) validateApproval(crd, root);
}

function validateNames({ group, scope, names }: CustomResourceDefinitionSpec, spec: Field): void {
  if (spec.passes(() => spec.at("group").needs(group, dnsSubdomain)) && !group.includes(".")) {
    spec.at("group").invalid(group, "should be a domain with at least one dot");
  }
  if (scope === "") spec.at("scope").required();
  else spec.at("scope").oneOf(scope, ["Cluster", "Namespaced"]);
  const field = spec.at("names");
  for (const key of ["plural", "singular"] as const) field.at(key).needs(names[key], dns1035Label);
  for (const key of ["kind", "listKind"] as const) field.at(key).needs(names[key], kindName);
  if (names.kind === names.listKind)
    field.at("listKind").invalid(names.kind, "kind and listKind may not be the same");
  for (const key of ["shortNames", "categories"] as const) {
    field.each(key, names[key], (name, item) => item.follows(name, dns1035Label));
  }
}

function validateConversion({ strategy, webhook }: CustomResourceConversion, field: Field): void {
  const [client, versions] = [
    field.at("webhookClientConfig"),
    field.at("conversionReviewVersions"),
  ];
  if (strategy === "") field.at("strategy").required();
  else field.at("strategy").oneOf(strategy, ["None", "Webhook"]);
  if (strategy === "Webhook") {
    if (webhook?.clientConfig) validateClientConfig(webhook.clientConfig, client);
    else client.required("required when strategy is set to Webhook");
    validateReviewVersions(webhook?.conversionReviewVersions, versions);
    return;
  }
  const detail = "should not be set when strategy is not set to Webhook";
  if (webhook?.clientConfig) client.forbidden(detail);
  if (webhook?.conversionReviewVersions) versions.forbidden(detail);
}

function validateStoredVersions(
  { spec, status: { storedVersions } }: CustomResourceDefinition,
  status: Field,
): void {
  const field = status.at("storedVersions");
  if (!storedVersions) {
    field.invalid(null, "must have at least one stored version");
    return;
  }
  const stored = new Set(storedVersions);
  for (const { name, storage } of spec.versions ?? []) {
    if (storage && !stored.has(name))
      field.invalid(storedVersions, `must have the storage version ${name}`);
  }
  const declared = new Set(spec.versions?.map(({ name }) => name));
  status.each("storedVersions", storedVersions, (name, item) => {
    if (declared.has(name)) return;
    const until = `until a storage migration ensures no data remains persisted in ${name} and removes ${name} from status.storedVersions`;
    item.invalid(
      name,
      `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions ${until}`,
    );
  });
}

const APPROVAL = "api-approved.kubernetes.io";
const APPROVAL_PROCESS = "see https://github.com/kubernetes/enhancements/pull/1111";

function validateApproval({ metadata, spec }: CustomResourceDefinition, root: Field): void {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return;
  const approval = metadata.annotations?.[APPROVAL];
  const field = root.at("metadata.annotations").item(APPROVAL);
  const lead = `protected groups must have approval annotation "${APPROVAL}"`;
  if (!approval) field.required(`${lead}, ${APPROVAL_PROCESS}`);
  else if (!/^(unapproved|\w+:\/\/.)/.test(approval)) {
    field.invalid(
      approval,
      `${lead} with either a URL or a reason starting with "unapproved", ${APPROVAL_PROCESS}`,
    );
  }
}
