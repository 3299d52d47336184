import { checkDepth } from "../../depth.js";
import { MergeError } from "../../errors.js";
import { OBJECT_META_MODELS } from "../../generated/object-meta.js";
import type { Model } from "./model.js";
import { schemasFromModels } from "./openapi.js";
import type { Schemas } from "./schemas.js";

interface Crd {
  spec?: {
    group?: string;
    names?: { kind?: string };
    versions?: { name: string; schema?: { openAPIV3Schema?: Model } }[];
  };
}

/** What every resource has, whatever its CRD says of these fields. */
const RESOURCE_FIELDS: Record<string, Model> = {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  metadata: { $ref: "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta" },
};

const ANY_OBJECT: Model = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** Every version of a parsed `apiextensions.k8s.io/v1` CustomResourceDefinition. */
export function schemasFromCrd(crd: object): Schemas {
  const { group, names, versions } = (crd as Crd)?.spec ?? {};
  const kind = names?.kind;
  if (!group || !kind || !Array.isArray(versions)) {
    throw new MergeError(
      "INVALID_SCHEMA",
      "Expected a CustomResourceDefinition with spec.group, spec.names.kind and spec.versions.",
    );
  }
  const models: Record<string, Model> = JSON.parse(OBJECT_META_MODELS);
  for (const { name: version, schema } of versions) {
    const root = { ...(schema?.openAPIV3Schema ?? ANY_OBJECT) };
    root["x-kubernetes-embedded-resource"] = true;
    root["x-kubernetes-group-version-kind"] = [{ group, version, kind }];
    models[`${kind}(${version})`] = withResourceFields(root, 0);
  }
  return schemasFromModels(models);
}

function withResourceFields(model: Model, depth: number): Model {
  checkDepth(depth);
  if (typeof model !== "object" || model === null) return model;
  const visit = (child: Model): Model => withResourceFields(child, depth + 1);
  const { properties, additionalProperties: entry, items } = model;
  // In YAML, a `properties:` with nothing under it is null.
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, visit(field)]);
  const added = model["x-kubernetes-embedded-resource"] ? RESOURCE_FIELDS : undefined;
  return {
    ...model,
    properties: { ...Object.fromEntries(fields), ...added },
    additionalProperties: typeof entry === "object" ? visit(entry) : entry,
    items: items && visit(items),
  };
}
