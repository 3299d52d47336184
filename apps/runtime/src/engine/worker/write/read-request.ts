import { splitApiVersion } from "@slipway/client";
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { badRequest, invalid, unsupportedMediaType } from "../../../conventions/api-errors.js";
import { invalidValue } from "../../../validation/field-errors.js";
import { parseBody, parseObject, textOf } from "../../body/body.js";
import type { PatchType } from "../../write/write-request.js";
import { mergePatch } from "../patch/merge-patch.js";
import { strategicPatch } from "../patch/strategic-patch.js";
import type { Reading, Shape } from "./decode.js";
import type { EditJob } from "./write-job.js";

const NO_DUPLICATES = (): string[] => [];

/** The whole object that a create, a replace or a patch of `current` asks for. */
export async function readObject(
  shape: Shape,
  current: JsonObject,
  job: EditJob,
): Promise<Reading> {
  const { request } = job;
  if (request.verb !== "patch") {
    const encoding = request.verb === "apply" ? "yaml" : request.encoding;
    const { value: input, duplicates, inOrder } = await parseObject(request.body, encoding);
    const { version } = splitApiVersion(shape.apiVersion);
    const given = typeof input.kind === "string" && input.kind !== "" ? input.kind : shape.kind;
    const lead = `${given} in version "${version}" cannot be handled as a ${shape.kind}`;
    const refuse = (why: string) => badRequest(`${lead}: ${why}`);
    if (!request.isSerialized) return { input, duplicates, inOrder, refuse };
    const ordered =
      inOrder && ((unknown: string[]) => (unknown.length > 0 ? inOrder(unknown) : []));
    return { input, duplicates: NO_DUPLICATES, inOrder: ordered, refuse };
  }
  const { value, duplicates } = await parseBody(request.body, "json");
  const input = await patched(current, request.type, value, job);
  const refuse = (why: string) =>
    invalid({ group: "", kind: "" }, "", [invalidValue("patch", textOf(request.body), why)]);
  if (!isJsonObject(input)) throw refuse("the patched document is not an object");
  return { input, duplicates: request.isSerialized ? NO_DUPLICATES : duplicates, refuse };
}

async function patched(
  current: JsonObject,
  type: PatchType,
  patch: JsonValue,
  { kind, request }: EditJob,
): Promise<JsonValue> {
  if (type === "json") {
    const { jsonPatch } = await import("../patch/json-patch.js");
    return jsonPatch(current, patch);
  }
  if (type === "strategic" && patch === null && kind.patchRules) return current;
  if (!isJsonObject(patch)) throw badRequest("error decoding patch: it must be a JSON object");
  if (type === "merge") return mergePatch(current, patch);
  if (kind.patchRules || request.subresource === "scale") {
    // Kubernetes patches a value of the path's own type, so the patch cannot name another.
    const { apiVersion: _, kind: __, ...changes } = patch;
    return strategicPatch(current, changes, kind.patchRules);
  }
  const accepted = ["json-patch+json", "merge-patch+json", "apply-patch+yaml"];
  throw unsupportedMediaType(accepted.map((name) => `application/${name}`));
}

/** The partial object that an apply asks for. */
export async function readConfig(shape: Shape, job: EditJob): Promise<JsonObject> {
  const { input, duplicates } = await readObject(shape, {}, job);
  if (input.apiVersion !== shape.apiVersion || input.kind !== shape.kind) {
    const { apiVersion, kind } = input;
    const { group, version } = splitApiVersion(typeof apiVersion === "string" ? apiVersion : "");
    const kindName = typeof kind === "string" ? kind : "";
    throw badRequest(`invalid object type: ${group}/${version}, Kind=${kindName}`);
  }
  const repeats = job.request.fieldValidation === "Strict" ? duplicates() : [];
  if (repeats.length > 0) throw badRequest(`error strict decoding YAML: ${repeats.join(", ")}`);
  return input;
}
