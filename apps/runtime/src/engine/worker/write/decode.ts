import { type ApiError, type KubeObject, splitApiVersion } from "@slipway/client";
import { type JsonObject, jsonEqual } from "@slipway/core";
import { badRequest, invalid } from "../../../conventions/api-errors.js";
import { valueAt } from "../../../conventions/value-at.js";
import type { Decoded } from "../../../kinds/kind.js";
import { DecodeError } from "../../../structs/decode-error.js";
import { invalidValue } from "../../../validation/field-errors.js";
import { unknownField } from "../../body/stray-fields.js";
import type { EditJob, WriteJob } from "./write-job.js";

/** The kind that a request's body is in: the resource's own, or `Scale`. */
export type Shape = Readonly<{
  apiVersion: string;
  kind: string;
  /** Custom resources must name their kind, which Go's types fill in. */
  mustNameKind: boolean;
  decode(input: JsonObject): Decoded;
}>;

export type Reading = Readonly<{
  input: JsonObject;
  duplicates(): string[];
  inOrder?(unknownFields: string[]): string[];
  /** Each verb words its refusal differently. */
  refuse(why: string): ApiError;
}>;

/** Decodes an object, and checks that it is the one that the request's path names. */
export function decodeObject(shape: Shape, reading: Reading, job: EditJob): KubeObject {
  const { input, refuse } = reading;
  const apiVersion = input.apiVersion || (shape.mustNameKind ? "" : shape.apiVersion);
  const kind = input.kind || (shape.mustNameKind ? "" : shape.kind);
  if (kind === "") throw refuse("Object 'Kind' is missing");
  if (apiVersion !== shape.apiVersion && shape.mustNameKind && job.request.verb === "patch") {
    const cause = invalidValue("apiVersion", apiVersion, `must be ${shape.apiVersion}`);
    const group = splitApiVersion(show(apiVersion)).group;
    throw invalid({ group, kind: show(kind) }, job.request.name, [cause]);
  }
  if (apiVersion !== shape.apiVersion) {
    const expected = `the expected API version (${shape.apiVersion})`;
    throw badRequest(
      `the API version in the data (${show(apiVersion)}) does not match ${expected}`,
    );
  }
  if (kind !== shape.kind && shape.mustNameKind) {
    const cause = invalidValue("kind", kind, `must be ${shape.kind}`);
    const name = show(valueAt(input, "metadata", "name") ?? "");
    throw invalid({ group: job.kind.resource.group, kind: show(kind) }, name, [cause]);
  }
  if (kind !== shape.kind) {
    const { group, version } = splitApiVersion(shape.apiVersion);
    const [from, to] = [
      `${version}.${show(kind)}`,
      `${group.split(".")[0] || "core"}.${shape.kind}`,
    ];
    throw refuse(`converting (${from}) to (${to}): unknown conversion`);
  }

  const { object, unknownFields, hadEmptyField } = decode(
    shape,
    { ...input, apiVersion, kind },
    refuse,
  );
  // Not for an apply: one that changes nothing must stay a no-op.
  if (job.request.verb === "replace") job.findings.hadEmptyField = hadEmptyField;
  const { fieldValidation = "Warn" } = job.request;
  if (fieldValidation !== "Ignore") {
    const complaints = complaintsOf(shape, reading, unknownFields);
    if (fieldValidation === "Strict" && complaints.length > 0) {
      throw refuse(`strict decoding error: ${complaints.join(", ")}`);
    }
    for (const complaint of complaints) job.context.warn(complaint);
  }
  checkAddress(object, job);
  dropRepeatedOwners(object, job);
  // Decoding drops an empty list, but this one asks to clear the record of ownership.
  if (jsonEqual(valueAt(input, "metadata", "managedFields"), []))
    object.metadata.managedFields = [];
  return object;
}

/** Go decodes a built-in kind's JSON in one pass. YAML and patches reach it with their keys sorted. */
function complaintsOf(shape: Shape, reading: Reading, unknownFields: string[]): string[] {
  const isCustom = shape.mustNameKind;
  if (!isCustom && reading.inOrder) return reading.inOrder(unknownFields);
  const ordered = isCustom ? unknownFields : unknownFields.toSorted(byPath);
  return [...reading.duplicates(), ...ordered.map(unknownField)];
}

function byPath(a: string, b: string): number {
  const sortable = (path: string) => path.replace(/(?<=\[)\d+/g, (index) => index.padStart(7, "0"));
  return sortable(a) < sortable(b) ? -1 : 1;
}

function show(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function decode(shape: Shape, input: JsonObject, refuse: Reading["refuse"]): Decoded {
  try {
    return shape.decode(input);
  } catch (error) {
    throw error instanceof DecodeError ? refuse(error.message) : error;
  }
}

function dropRepeatedOwners({ metadata }: KubeObject, { context }: WriteJob): void {
  const owners = metadata.ownerReferences ?? [];
  if (owners.length < 2) return;
  const distinct = new Map(owners.map((owner) => [JSON.stringify(owner), owner]));
  if (distinct.size === owners.length) return;
  metadata.ownerReferences = [...distinct.values()];
  context.warn(".metadata.ownerReferences contains duplicate entries, which were dropped");
}

function checkAddress({ metadata }: KubeObject, { request, kind }: WriteJob): void {
  if (!kind.resource.namespaced) {
    if (metadata.namespace !== undefined) delete metadata.namespace;
  } else {
    metadata.namespace ||= request.namespace;
    if (metadata.namespace !== request.namespace) {
      const subject = "the namespace of the provided object";
      throw badRequest(`${subject} does not match the namespace sent on the request`);
    }
  }
  if (request.verb === "create" || metadata.name === request.name) return;
  throw badRequest(
    metadata.name
      ? `the name of the object (${metadata.name}) does not match the name on the URL (${request.name})`
      : `the name of the object (${request.name} based on URL) was undeterminable: name must be provided`,
  );
}
