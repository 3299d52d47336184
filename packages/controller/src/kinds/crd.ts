import type { KubeObject, Resource } from "@slipway/client";
import { getOwn } from "@slipway/core";
import { DefinitionError } from "../errors.js";
import { copyOf, resourceName } from "../resources.js";
import { withDefaults } from "./defaults.js";
import type { OpenApiSchema } from "./openapi.js";
import { jsonSchemaOf, type StandardSchema } from "./standard-schema.js";
import { structuralSchema } from "./structural.js";

/** A column of `kubectl get`. */
export type Column = Readonly<{
  name: string;
  /** Such as `.spec.replicas`, or `.status.conditions[?(@.type=="Ready")].status`. */
  jsonPath: string;
  /** By default that of the field. */
  type?: "string" | "integer" | "number" | "boolean" | "date";
  description?: string;
  /** Above 0, it is shown only with `-o wide`. */
  priority?: number;
}>;

/** The fields behind `kubectl scale` and autoscalers. */
export type Scale = Readonly<{
  /** Such as `.spec.replicas`. */
  spec: string;
  status: string;
  /** A field of the status that has the Pods' label selector as text. */
  selector?: string;
}>;

/** A CEL rule, which the API server checks by itself. */
export type CelRule = Readonly<{
  rule: string;
  message?: string;
  messageExpression?: string;
  /** The field that `self` stands for. Default: `.spec`. The whole object is `.`. */
  path?: string;
}>;

export interface VersionOptions<Spec = StandardSchema, Status = StandardSchema> {
  readonly spec: Spec;
  /** `observedGeneration` and `conditions` are added, and each top-level field is made optional. */
  readonly status?: Status;
  /** Default: Ready and Age. */
  readonly columns?: readonly Column[];
  readonly scale?: Scale;
  readonly rules?: readonly CelRule[];
  /** The warning that clients get when they use this version. */
  readonly deprecated?: string;
}

const CONDITIONS: OpenApiSchema = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["type"],
  items: {
    type: "object",
    required: ["type", "status"],
    properties: {
      type: { type: "string", maxLength: 316 },
      status: { type: "string", enum: ["True", "False", "Unknown"] },
      reason: { type: "string", maxLength: 1024 },
      message: { type: "string", maxLength: 32_768 },
      lastTransitionTime: { type: "string", format: "date-time" },
      observedGeneration: { type: "integer", format: "int64" },
    },
  },
};

const USUAL_COLUMNS: readonly Column[] = [
  { name: "Ready", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: "Age", jsonPath: ".metadata.creationTimestamp" },
];

function objectSchema(schema: StandardSchema, path: string): OpenApiSchema {
  const translated = structuralSchema(jsonSchemaOf(schema, path), path);
  if (translated.type !== "object") throw new DefinitionError(path, "it must describe an object.");
  return translated;
}

function statusSchemaOf(status: StandardSchema | undefined, path: string): OpenApiSchema {
  const { required, properties, ...rest } = status
    ? objectSchema(status, path)
    : ({} as OpenApiSchema);
  if (rest.additionalProperties) throw new DefinitionError(path, "its fields must be named.");
  const added = {
    observedGeneration: { type: "integer", format: "int64" },
    conditions: CONDITIONS,
  };
  if (properties?.conditions) {
    throw new DefinitionError(`${path}.conditions`, "every kind has these. Leave them out.");
  }
  return { ...rest, type: "object", properties: { ...properties, ...copyOf(added) } };
}

/** The node at a path such as `.spec.ports[*].name`. Undefined where the schema takes anything. */
function nodeAt(root: OpenApiSchema, fieldPath: string, path: string): OpenApiSchema | undefined {
  let node = root;
  for (const [step] of fieldPath.matchAll(/\[.*?\]|(?:\\.|[^.[])+/g)) {
    if (node["x-kubernetes-preserve-unknown-fields"] && !node.properties?.[step]) return undefined;
    if (node === root && step === "metadata") return undefined;
    const field = step.startsWith("[") ? node.items : getOwn(node.properties ?? {}, step);
    const next = field ?? node.additionalProperties;
    if (!next) throw new DefinitionError(path, `the schema has no "${step}" in ${fieldPath}.`);
    node = next;
  }
  return node;
}

function columnType(node: OpenApiSchema | undefined, jsonPath: string): string {
  if (node?.format === "date-time" || /^\.metadata\.\w+Timestamp$/.test(jsonPath)) return "date";
  return ["integer", "number", "boolean"].find((type) => type === node?.type) ?? "string";
}

function scaleOf(root: OpenApiSchema, scale: Scale, path: string) {
  const fields = [
    ["spec", ".spec.", "integer"],
    ["status", ".status.", "integer"],
    ["selector", ".s", "string"],
  ] as const;
  for (const [name, prefix, type] of fields) {
    const fieldPath = scale[name];
    const place = `${path}.${name}`;
    if (fieldPath === undefined) continue;
    if (fieldPath.startsWith(prefix) && nodeAt(root, fieldPath, place)?.type === type) continue;
    const part = name === "selector" ? "" : ` under .${name}`;
    throw new DefinitionError(place, `${fieldPath} must be a field${part} of the type ${type}.`);
  }
  const { spec, status, selector } = scale;
  return { specReplicasPath: spec, statusReplicasPath: status, labelSelectorPath: selector };
}

/** Every stored object has a spec, as its type says: by default, if an empty one is sure to be valid. */
function ensureSpec(root: OpenApiSchema, spec: OpenApiSchema): void {
  const hasDemands =
    spec.required?.length || spec.minProperties || spec["x-kubernetes-validations"];
  if (!hasDemands) spec.default ??= withDefaults({}, spec);
  if (spec.default === undefined) root.required = ["spec"];
}

/** One entry of a CRD's `versions`, but for whether it is the stored one. */
export function crdVersion(name: string, options: VersionOptions, path: string) {
  const { columns = USUAL_COLUMNS, scale, rules = [], deprecated } = options;
  const spec = objectSchema(options.spec, `${path}.spec`);
  const status = statusSchemaOf(options.status, `${path}.status`);
  const head = {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { type: "object" },
  };
  const root: OpenApiSchema = {
    type: "object",
    properties: { ...head, spec, status },
  };

  for (const [index, { path: fieldPath = ".spec", ...rule }] of rules.entries()) {
    const place = `${path}.rules[${index}].path`;
    const node = nodeAt(root, fieldPath, place);
    if (!node) throw new DefinitionError(place, `${fieldPath} has no schema to put a rule on.`);
    const earlier = (node["x-kubernetes-validations"] ?? []) as object[];
    node["x-kubernetes-validations"] = [...earlier, rule];
  }
  ensureSpec(root, spec);
  const additionalPrinterColumns = columns.map((column, index) => {
    const node = nodeAt(root, column.jsonPath, `${path}.columns[${index}].jsonPath`);
    return { ...column, type: column.type ?? columnType(node, column.jsonPath) };
  });
  const version = {
    name,
    served: true,
    ...(deprecated && { deprecated: true, deprecationWarning: deprecated }),
    schema: { openAPIV3Schema: root },
    subresources: { status: {}, scale: scale && scaleOf(root, scale, `${path}.scale`) },
    additionalPrinterColumns,
  };
  return { version, schema: root };
}

type Names = Readonly<{ shortNames?: readonly string[]; categories?: readonly string[] }>;

/** The first version is the stored one. */
export function crdFor(kind: Resource, names: Names, versions: readonly object[]): KubeObject {
  const { shortNames, categories } = names;
  return copyOf<unknown>({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: resourceName(kind) },
    spec: {
      group: kind.group,
      scope: kind.namespaced ? "Namespaced" : "Cluster",
      names: {
        kind: kind.kind,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames,
        categories,
      },
      versions: versions.map((version, index) => ({ ...version, storage: index === 0 })),
    },
  }) as KubeObject;
}
