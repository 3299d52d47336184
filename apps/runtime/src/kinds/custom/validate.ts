import type { KubeObject, StatusCause } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import type { CustomResourceDefinitionVersion } from "../../structs/generated/types.js";
import { Field } from "../../validation/field.js";
import { isBareFinalizer, validateMetadata } from "../../validation/metadata.js";
import { dnsSubdomain, pathSegment } from "../../validation/names.js";
import { hasRules, propertyOf, type Schema } from "../../validation/schema.js";
import type { Change, WriteContext } from "../kind.js";
import { validateEmbedded, validateListTypes } from "./extensions.js";
import { validateValue } from "./values.js";

/** After one of these, the object may not have the types that rules rely on. */
const BLOCKS_RULES = /^FieldValue(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/;

export async function validateCustom(
  version: CustomResourceDefinitionVersion,
  { object, old, subresource }: Change,
  context: WriteContext,
): Promise<StatusCause[]> {
  const schema: Schema = version.schema?.openAPIV3Schema ?? {};
  const root = new Field();
  validateMetadata(
    object.metadata,
    old?.metadata,
    old ? pathSegment : dnsSubdomain,
    root.at("metadata"),
  );
  if (!subresource) {
    validateValue(object, old, schema, root);
  } else if (object.status !== undefined) {
    validateValue(
      object.status,
      old?.status,
      propertyOf(schema, "status") ?? {},
      root.at("status"),
    );
  }
  validateScale(object, version, root);
  if (!subresource) validateEmbedded(object, schema, root);

  const oldRoot = new Field();
  if (old) validateListTypes(old, schema, oldRoot);
  if (oldRoot.causes.length === 0) validateListTypes(object, schema, root);
  warnOfFinalizers(object, old, context);

  if (!hasRules(schema)) return root.causes;
  if (root.causes.some(({ reason = "" }) => BLOCKS_RULES.test(reason))) {
    const advice = "correct the existing errors to complete validation";
    root.invalid(
      null,
      `some validation rules were not checked because the object was invalid; ${advice}`,
    );
  } else {
    const { validateRules } = await import("./rules/rules.js");
    validateRules(object, old, schema, root, context.warn);
  }
  return root.causes;
}

function validateScale(object: KubeObject, version: CustomResourceDefinitionVersion, root: Field) {
  const scale = version.subresources?.scale;
  if (!scale) return;
  const at = (path: string) => valueAt(object, ...path.split(".").slice(1));
  const mistyped = (path: string, value: JsonValue, wanted: string) =>
    `${path} accessor error: ${JSON.stringify(value)} is of the type ${typeof value}, expected ${wanted}`;
  for (const path of [scale.specReplicasPath, scale.statusReplicasPath]) {
    const replicas = at(path) ?? 0;
    if (typeof replicas !== "number" || !Number.isInteger(replicas)) {
      root.at(path).invalid(0, mistyped(path, replicas, "int64"));
    } else if (replicas < 0) {
      root.at(path).invalid(replicas, "should be a non-negative integer");
    } else if (replicas >= 2 ** 31) {
      root.at(path).invalid(replicas, `should be less than or equal to ${2 ** 31 - 1}`);
    }
  }
  const path = scale.labelSelectorPath;
  const selector = (path && at(path)) ?? "";
  if (path && typeof selector !== "string") {
    root.at(path).invalid("", mistyped(path, selector, "string"));
  }
}

function warnOfFinalizers(object: KubeObject, old: KubeObject | undefined, context: WriteContext) {
  const known = new Set(old?.metadata.finalizers);
  for (const name of object.metadata.finalizers ?? []) {
    if (known.has(name) || !isBareFinalizer(name)) continue;
    const path = name.includes(".") ? " including a path (/)" : "";
    const reason = "to avoid accidental conflicts with other finalizer writers";
    const advice = `prefer a domain-qualified finalizer name${path} ${reason}`;
    context.warn(`metadata.finalizers: ${JSON.stringify(name)}: ${advice}`);
  }
}
