import { jsonEqual } from "@slipway/core";
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
  SelectableField,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dns1035Label } from "../../../validation/names.js";
import { resolvePath, type Schema } from "../../../validation/schema.js";
import { validateSchema } from "./schema.js";

type Version = CustomResourceDefinitionVersion;

/**
 * The versions whose `part` needs checking, each with the place of that part. What all versions
 * share, Kubernetes holds once, directly under `spec`, and reports there.
 */
function placesOf(
  versions: Version[],
  part: keyof Version,
  spec: Field,
  sharedName: string = part,
): [Version, Field][] {
  const [first] = versions;
  if (first && versions.every((version) => jsonEqual(version[part], first[part]))) {
    return [[first, spec.at(sharedName)]];
  }
  return versions.map((version, index) => [version, spec.at(`versions[${index}].${part}`)]);
}

export function validateVersions(versions: Version[], spec: Field): void {
  spec.each("versions", versions, ({ name, schema, deprecated, deprecationWarning }, field) => {
    field.at("name").follows(name, dns1035Label);
    if (!schema?.openAPIV3Schema) field.at("schema.openAPIV3Schema").required();
    if (deprecationWarning !== undefined && !deprecated) {
      field
        .at("deprecationWarning")
        .invalid(deprecationWarning, "can only be set for deprecated versions");
    }
  });
  spec.at("version").follows(versions[0]?.name || undefined, dns1035Label);
  // Without their schemas, which can run to a megabyte.
  const shown = versions.map(({ name, served, storage }) => ({ name, served, storage }));
  if (new Set(versions.map(({ name }) => name)).size < versions.length) {
    spec.at("versions").invalid(shown, "must contain unique version names");
  }
  if (versions.filter(({ storage }) => storage).length !== 1) {
    spec.at("versions").invalid(shown, "must have exactly one version marked as storage version");
  }
  for (const [{ subresources }, field] of placesOf(versions, "subresources", spec)) {
    field.ifSet("scale", subresources?.scale, validateScale);
  }
  for (const [version, field] of placesOf(versions, "additionalPrinterColumns", spec)) {
    for (const [index, column] of version.additionalPrinterColumns?.entries() ?? [])
      validateColumn(column, field.item(index));
  }
  for (const [{ selectableFields, schema }, field] of placesOf(
    versions,
    "selectableFields",
    spec,
  )) {
    if (selectableFields)
      validateSelectable(selectableFields, schema?.openAPIV3Schema ?? {}, field);
  }
}

export async function validateSchemas(versions: Version[], old: Version[], spec: Field) {
  const accepted = new Map(old.map(({ name, schema }) => [name, schema?.openAPIV3Schema]));
  for (const [{ name, schema, subresources }, field] of placesOf(
    versions,
    "schema",
    spec,
    "validation",
  )) {
    const root = schema?.openAPIV3Schema;
    if (!root) continue;
    const place = field.at("openAPIV3Schema");
    if (subresources?.status) validateRootBesideStatus(root, place);
    if (!jsonEqual(root, accepted.get(name))) await validateSchema(root, place);
  }
}

const ALLOWED_BESIDE_STATUS = new Set(
  `description type format title maximum exclusiveMaximum minimum exclusiveMinimum maxLength
  minLength pattern maxItems minItems uniqueItems multipleOf required items properties externalDocs
  example x-kubernetes-preserve-unknown-fields x-kubernetes-validations`.split(/\s+/),
);

/** A status is validated apart from its object, so nothing at the root may relate it to the rest. */
function validateRootBesideStatus(root: Schema, field: Field): void {
  const lead = "at the root of the schema if the status subresource is enabled";
  const found = Object.keys(root).find((key) => !ALLOWED_BESIDE_STATUS.has(key));
  if (root.type && root.type !== "object")
    field.at("type").invalid(root.type, `only "object" is allowed as the type ${lead}`);
  else if (found) field.invalid(found, `${found} is not allowed ${lead}`);
}

/** Whether the path is fit to check further. */
function validateJsonPath(path: string, field: Field): boolean {
  if (path === "") field.required();
  else if (!path.startsWith(".")) field.invalid(path, "must be a simple json path starting with .");
  return path.startsWith(".");
}

function validateScale(scale: CustomResourceSubresourceScale, field: Field): void {
  const under = (name: keyof typeof scale, parent: RegExp, description: string) => {
    const path = scale[name] ?? "";
    if (validateJsonPath(path, field.at(name)) && !parent.test(path)) {
      field.at(name).invalid(path, `should be a json path under ${description}`);
    }
  };
  under("specReplicasPath", /^\.spec\./, ".spec");
  under("statusReplicasPath", /^\.status\./, ".status");
  if (scale.labelSelectorPath)
    under("labelSelectorPath", /^\.(spec|status)\./, "either .spec or .status");
}

const COLUMN_TYPES = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS = [
  "byte",
  "date",
  "date-time",
  "double",
  "float",
  "int32",
  "int64",
  "password",
];

function validateColumn(
  { name, type, format, jsonPath }: CustomResourceColumnDefinition,
  field: Field,
): void {
  field.at("name").present(name);
  field.at("type").present(type, `must be one of ${COLUMN_TYPES}`);
  if (type && !COLUMN_TYPES.includes(type))
    field.at("type").invalid(type, `must be one of ${COLUMN_TYPES}`);
  if (format && !COLUMN_FORMATS.includes(format))
    field.at("format").invalid(format, `must be one of ${COLUMN_FORMATS}`);
  validateJsonPath(jsonPath, field.at("JSONPath"));
}

const MAX_SELECTABLE_FIELDS = 8;

function validateSelectable(fields: SelectableField[], root: Schema, list: Field): void {
  const seen = new Set<string>();
  for (const [index, { jsonPath }] of fields.entries()) {
    const field = list.item(index).at("jsonPath");
    const found = jsonPath.includes("[") ? undefined : resolvePath(root, jsonPath);
    if (jsonPath === "") field.required();
    else if (!found) field.invalid(jsonPath, "is an invalid path: does not refer to a valid field");
    else if (jsonPath.startsWith(".metadata."))
      field.invalid(jsonPath, "must not point to fields in metadata");
    else if (["string", "boolean", "integer"].includes(found.schema.type ?? ""))
      field.unique(jsonPath, seen);
    else {
      const allowed = "Enum string fields and strings with formats are allowed.";
      field.invalid(
        jsonPath,
        `must point to a field of type string, boolean or integer. ${allowed}`,
      );
    }
  }
  if (seen.size > MAX_SELECTABLE_FIELDS) list.tooMany(seen.size, MAX_SELECTABLE_FIELDS);
}
