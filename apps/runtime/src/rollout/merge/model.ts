import { type KubeObject, splitApiVersion } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { deducedSchemas, type Schemas, schemasFromOpenApi } from "@slipway/smd-merge/kubernetes";
import { builtinKind } from "../../kinds/builtin-kind.js";
import { customKind } from "../../kinds/custom-kind.js";
import type { Kind } from "../../kinds/kind.js";

const MAX_CACHED = 256;

/** A JSON document that describes a kind. Workers cache what they compile from it by `key`. */
export type SchemaSource = Readonly<{
  format: "crd" | "openapi";
  key: string;
  bytes: Uint8Array;
}>;

/** How a kind merges and, where `kind` is there, how a server defaults it. */
export type Model = Readonly<{ schemas: Schemas; kind?: Kind }>;

const compiled = new Map<string, Model>();

/** Undefined if nothing describes the object's kind. */
export function modelOf(object: KubeObject, source: SchemaSource | undefined): Model | undefined {
  if (!source) {
    const kind = builtinKind(object.apiVersion, object.kind);
    return kind && { schemas: kind.schemas, kind };
  }
  if (compiled.size >= MAX_CACHED) compiled.clear();
  const model = compiled.get(source.key) ?? unlessMisfit(() => compile(object, source));
  if (model) compiled.set(source.key, model);
  return model;
}

/** Undefined if an object does not fit our schema, as one from a newer cluster may not. */
export function unlessMisfit<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof SlipwayError) return undefined;
    throw error;
  }
}

/** Falls back to treating every list as one value. */
export function leniently<T>(model: Model | undefined, work: (schemas: Schemas) => T): T {
  return (model && unlessMisfit(() => work(model.schemas))) ?? work(deducedSchemas);
}

function compile({ apiVersion }: KubeObject, { format, bytes }: SchemaSource): Model {
  const document = JSON.parse(Buffer.from(bytes).toString());
  if (format === "openapi") return { schemas: schemasFromOpenApi(document) };
  const kind = customKind(document, splitApiVersion(apiVersion).version);
  return { schemas: kind.schemas, kind };
}
