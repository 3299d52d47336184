import { BUILTIN_MODELS } from "../generated/builtin.js";
import { OBJECT_META_MODELS } from "../generated/object-meta.js";
import { schemasFromModels } from "./schemas/openapi.js";
import type { Schemas } from "./schemas/schemas.js";

let loaded: Schemas | undefined;

/** Every kind that Kubernetes 1.34 serves by default. The data is parsed on first use. */
export const builtinSchemas: Schemas = {
  typeOf(apiVersion, kind) {
    loaded ??= schemasFromModels({
      ...JSON.parse(OBJECT_META_MODELS),
      ...JSON.parse(BUILTIN_MODELS),
    });
    return loaded.typeOf(apiVersion, kind);
  },
};
