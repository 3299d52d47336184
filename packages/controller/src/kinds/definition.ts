import type { KubeObject, Resource } from "@slipway/client";
import type { Admission } from "../webhooks/admission.js";
import type { OpenApiSchema } from "./openapi.js";

/** Gives an object in another version of its kind. */
export type Converter = (object: KubeObject, version: string) => Promise<KubeObject>;

/** What `defineKind` knows of a kind. */
export type Definition = Readonly<{
  kind: Resource;
  /** Without the address of its conversion webhook, which depends on where it is installed. */
  crd: KubeObject;
  statusSchema: OpenApiSchema | undefined;
  convert?: Converter | undefined;
  admission?: Admission | undefined;
}>;

/** Undefined for a kind that is built in, or that somebody else installs. */
export function definitionOf(kind: Resource): Definition | undefined {
  return (kind as { "~definition"?: Definition })["~definition"];
}
