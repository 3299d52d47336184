import { ApiError } from "@slipway/client";
import { badRequest, unsupportedMediaType } from "../../conventions/api-errors.js";
import type { IncludeObject } from "../../engine/worker/views.js";
import type { Encoding, PatchType } from "../../engine/write/write-request.js";

const ENCODINGS = new Map<string, Encoding>([
  ["application/json", "json"],
  ["application/yaml", "yaml"],
  ["application/vnd.kubernetes.protobuf", "protobuf"],
]);

const PATCH_TYPES = new Map<string, PatchType | "apply">([
  ["application/json-patch+json", "json"],
  ["application/merge-patch+json", "merge"],
  ["application/apply-patch+yaml", "apply"],
  ["application/strategic-merge-patch+json", "strategic"],
]);

function lookUp<Value>(table: Map<string, Value>, contentType: string): Value {
  const value = table.get(contentType);
  if (value === undefined) throw unsupportedMediaType([...table.keys()]);
  return value;
}

export function encodingOf(contentType: string): Encoding {
  return lookUp(ENCODINGS, contentType || "application/json");
}

export function patchTypeOf(contentType: string): PatchType | "apply" {
  return lookUp(PATCH_TYPES, contentType);
}

/** The form in which a client wants objects. All of them are sent as JSON. */
export type View = Readonly<
  { as: "Object" | "Metadata" } | { as: "Table"; apiVersion: string; include: IncludeObject }
>;

const JSON_TYPES = ["application/json", "application/*", "*/*", ""];
const INCLUDES = ["None", "Metadata", "Object"];

/** The first form in the `Accept` header that can be served. */
export function viewOf(accept: string | undefined, query: URLSearchParams): View {
  for (const choice of (accept ?? "").split(",")) {
    const [type = "", ...parameters] = choice.split(";").map((part) => part.trim());
    if (!JSON_TYPES.includes(type)) continue;
    const { as, v } = Object.fromEntries(parameters.map((parameter) => parameter.split("=")));
    if (as === undefined) return { as: "Object" };
    if (as.startsWith("PartialObjectMetadata")) return { as: "Metadata" };
    if (as !== "Table" || (v !== "v1" && v !== "v1beta1")) continue;
    const include = query.get("includeObject") || "Metadata";
    if (!INCLUDES.includes(include)) throw badRequest(`includeObject must be one of ${INCLUDES}`);
    return { as: "Table", apiVersion: `meta.k8s.io/${v}`, include: include as IncludeObject };
  }
  throw notAcceptable(["application/json"]);
}

/** The first of the offered types that `Accept` names. A wildcard takes the first offer. */
export function preferredType(
  accept: string | undefined,
  offers: readonly string[],
): string | undefined {
  // Of the parameters, only these say what the reply is. Their order does not matter.
  const canonical = (text: string): string => {
    const [type = "", ...parameters] = text.split(";").map((part) => part.trim());
    const named = parameters.filter((parameter) => /^(as|g|v)=/.test(parameter)).sort();
    return [JSON_TYPES.includes(type) ? "application/json" : type, ...named].join(";");
  };
  for (const choice of (accept ?? "").split(",")) {
    const offer = offers.find((type) => canonical(type) === canonical(choice));
    if (offer) return offer;
  }
  return undefined;
}

/** Throws 406 if the client prefers none of them. */
export function chooseType(accept: string | undefined, offers: readonly string[]): string {
  const type = preferredType(accept, offers);
  if (!type) throw notAcceptable(offers);
  return type;
}

function notAcceptable(offers: readonly string[]): ApiError {
  const message = `only the following media types are accepted: ${offers.join(", ")}`;
  return new ApiError({ code: 406, reason: "NotAcceptable", message });
}
