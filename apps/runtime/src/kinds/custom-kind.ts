import { apiVersionOf, type KubeObject, splitApiVersion } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { schemasFromCrd } from "@slipway/smd-merge/kubernetes";
import { customTable } from "../columns/custom.js";
import { tooLarge } from "../conventions/api-errors.js";
import { MAX_BODY_BYTES } from "../conventions/limits.js";
import { valueAt } from "../conventions/value-at.js";
import type {
  CustomResourceDefinition,
  CustomResourceSubresourceScale,
} from "../structs/generated/types.js";
import { equalExcept } from "../validation/field.js";
import type { Schema } from "../validation/schema.js";
import { assign } from "./builtin/rules.js";
import { customResource } from "./catalog.js";
import { applySchemaDefaults } from "./custom/defaults.js";
import { pruneObject } from "./custom/prune.js";
import type { Change, Kind, ScaleRules } from "./kind.js";
import { textsAt } from "./selectable-fields.js";

/** Validation brings in a regular expression engine, which reads do not need. */
let validation: Promise<typeof import("./custom/validate.js")> | undefined;

/** The kind that a valid definition declares, in one of its versions, served or not. */
export function customKind(crd: KubeObject, versionName: string): Kind {
  const definition = crd as CustomResourceDefinition;
  const { versions } = definition.spec;
  const versionNamed = (name: string) => versions?.find((version) => version.name === name);
  const version = versionNamed(versionName);
  if (!version) {
    const message = `${crd.metadata.name} has no version ${JSON.stringify(versionName)}.`;
    throw new SlipwayError("UNKNOWN_VERSION", message);
  }
  const resource = customResource(definition, version);
  const { kind, storedAs, hasStatus } = resource;
  const apiVersion = apiVersionOf(resource);
  const schemaOf = (apiVersion: string): Schema | undefined =>
    versionNamed(splitApiVersion(apiVersion).version)?.schema?.openAPIV3Schema;
  const schema = schemaOf(apiVersion) ?? {};
  const convert = (object: KubeObject, to: string) =>
    pruneObject({ ...object, apiVersion: to }, schemaOf(to) ?? {}).object;
  const scale = version.subresources?.scale;

  return {
    resource,
    isCustom: true,
    schemas: schemasFromCrd(crd),
    table: customTable(version.additionalPrinterColumns),
    scale: scale && scaleRules(scale),
    createsOnReplace: false,
    replacesUnconditionally: false,
    returnsDeletedObject: false,
    orphansByDefault: false,
    empty: () => ({ apiVersion, kind }) as KubeObject,
    decode: (input, options) =>
      pruneObject({ ...input, apiVersion, kind }, schema, options?.keepsNulls),
    applyDefaults: (object) => defaultOrRefuse(object, schema),
    resetFields(subresource) {
      if (subresource) return { exclude: [["spec"]] };
      return hasStatus ? { exclude: [["status"]] } : {};
    },
    prepare(change) {
      prepare(change, hasStatus);
      // The status that a create drops may have a default, which the first read would show.
      if (hasStatus && !change.old) defaultOrRefuse(change.object, schema);
    },
    async validate(change, context) {
      validation ??= import("./custom/validate.js");
      return (await validation).validateCustom(version, change, context);
    },
    claims: () => [],
    selectableFields: (object) => textsAt(resource.selectableFields, object),
    toStored(object) {
      if (apiVersion === storedAs) return object;
      const stored = convert(object, storedAs);
      defaultOrRefuse(stored, schemaOf(storedAs));
      return stored;
    },
    // The definition may have changed since the write, so a read prunes and defaults again.
    // Defaults past the limit are left out, so that the object can still be read and deleted.
    fromStored(stored) {
      if (stored.apiVersion !== apiVersion)
        applySchemaDefaults(stored, schemaOf(stored.apiVersion));
      const object = convert(stored, apiVersion);
      if (stored.apiVersion === apiVersion) applySchemaDefaults(object, schema);
      return object;
    },
  };
}

function defaultOrRefuse(object: KubeObject, schema: Schema | undefined): void {
  if (applySchemaDefaults(object, schema)) return;
  throw tooLarge(`the schema's defaults would add more than ${MAX_BODY_BYTES} bytes`);
}

function prepare({ object, old, subresource }: Change, hasStatus: boolean): void {
  if (subresource && old) {
    const { managedFields, resourceVersion } = object.metadata;
    for (const key of Object.keys(object)) if (key !== "status") delete object[key];
    const { status: _, ...rest } = old;
    Object.assign(object, rest, { metadata: { ...old.metadata } });
    assign(object.metadata, "managedFields", managedFields);
    assign(object.metadata, "resourceVersion", resourceVersion);
    return;
  }
  if (hasStatus) assign(object as { status?: unknown }, "status", old?.status);
  if (!old || !equalExcept(object, old, ["metadata"])) {
    object.metadata.generation = (old?.metadata.generation ?? 0) + 1;
  }
}

function scaleRules(scale: CustomResourceSubresourceScale): ScaleRules {
  const steps = (path: string) => path.split(".").slice(1);
  return {
    specReplicas: steps(scale.specReplicasPath),
    statusReplicas: steps(scale.statusReplicasPath),
    selector(object) {
      const selector =
        scale.labelSelectorPath && valueAt(object, ...steps(scale.labelSelectorPath));
      return typeof selector === "string" ? selector : undefined;
    },
  };
}
