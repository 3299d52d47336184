import { type JsonObject, type JsonValue, SlipwayError } from "@slipway/core";
import { FieldSet } from "../fields/field-set.js";
import { encodeJson } from "../fields/go-json.js";
import { asMap } from "../typed/containers.js";
import type { MergeType } from "../typed/schema.js";
import type { TypedValue } from "../typed/typed-value.js";
import { metadataOf, withMetadata } from "./objects.js";

// Client-side `kubectl apply` keeps what it applied in an annotation. A server reads and maintains
// that for one manager, so that people can move to server-side apply and back.

export const KUBECTL = "kubectl";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES = 256 * 1024;

function annotationsOf(object: JsonValue): JsonObject {
  return asMap(metadataOf(object).annotations ?? null);
}

/** The fields of the annotation that still have the values it gives. None if it is unusable. */
export function lastAppliedFields(live: TypedValue, type: MergeType): FieldSet {
  const text = annotationsOf(live.value)[LAST_APPLIED];
  if (typeof text !== "string") return FieldSet.empty;
  try {
    const last = type.validate(JSON.parse(text));
    if (asMap(last.value).apiVersion !== asMap(live.value).apiVersion) return FieldSet.empty;
    const { added, modified, removed } = last.compare(type.validate(live.value));
    return last.fields().difference(added).difference(modified).difference(removed);
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof SlipwayError) return FieldSet.empty;
    throw error;
  }
}

/** If the object has the annotation, sets it to `config`, or drops it where that is too large. */
export function refreshLastApplied(object: JsonObject, config: JsonObject): JsonObject {
  const { [LAST_APPLIED]: previous, ...others } = annotationsOf(object);
  if (!previous) return object;
  const { [LAST_APPLIED]: own, ...applied } = annotationsOf(config);
  const recorded = own === undefined ? config : withMetadata(config, { annotations: applied });
  const annotations = { ...others, [LAST_APPLIED]: `${encodeJson(recorded)}\n` };
  const size = new TextEncoder().encode(Object.entries(annotations).flat().join("")).length;
  return withMetadata(object, { annotations: size > MAX_ANNOTATION_BYTES ? others : annotations });
}
