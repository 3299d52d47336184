// What the engine runs in the pool. Objects travel as JSON text, which is ten times cheaper to send.
import { ApiError, type Failure, type KubeObject } from "@slipway/client";
import { type IncludeObject, partialMetadata, scaleOf, tableRow } from "./read/views.js";
import { serialize } from "./stored-object.js";
import { parseObject, textOf } from "./write/body.js";
import { decideDelete } from "./write/delete.js";
import { decideEdit } from "./write/edit.js";
import { resolveKind } from "./write/kind-cache.js";
import type { Body, Encoding, KindRef, WriteOutcome, WriteTask } from "./write/request.js";
import { decideRestore } from "./write/restore.js";
import { createJob } from "./write/write-job.js";

/** Keeps the reply's headers within what clients accept. */
const MAX_WARNINGS = 32;

const parse = (json: string): KubeObject => JSON.parse(json);

function failureOf(error: unknown): { failure: Failure } {
  if (error instanceof ApiError) return { failure: error.failure };
  throw error;
}

export async function write(task: WriteTask): Promise<WriteOutcome> {
  const warnings = new Set<string>();
  const warn = (text: string): void => {
    if (warnings.size < MAX_WARNINGS) warnings.add(text);
  };
  const decide = async () => {
    const job = createJob(task, await resolveKind(task.kind), warn);
    const { request } = job;
    if (request.verb === "restore") return decideRestore(job);
    if (request.verb === "delete") return decideDelete({ ...job, request });
    return { ...(await decideEdit({ ...job, request })), dryRun: request.dryRun };
  };
  return { ...(await decide().catch(failureOf)), warnings: [...warnings] };
}

export async function convert(input: { kind: KindRef; objects: string[] }) {
  const kind = await resolveKind(input.kind);
  return input.objects.map((json) => {
    const object = kind.fromStored(parse(json));
    return { json: serialize(object), fields: kind.selectableFields(object) };
  });
}

export async function scale(input: { kind: KindRef; object: string }): Promise<string> {
  return JSON.stringify(scaleOf(await resolveKind(input.kind), parse(input.object)));
}

export async function columns(kind: KindRef): Promise<string> {
  return JSON.stringify((await resolveKind(kind)).table.columns);
}

export async function rows(input: {
  kind: KindRef;
  objects: string[];
  include: IncludeObject;
  now: number;
}): Promise<string[]> {
  const { objects, include, now } = input;
  const kind = await resolveKind(input.kind);
  return objects.map((json) => JSON.stringify(tableRow(kind, parse(json), include, now)));
}

export function metadata(objects: string[]): string[] {
  return objects.map((json) => JSON.stringify(partialMetadata(parse(json))));
}

export async function openApi(input: { apiVersion: string; crds: Uint8Array[] }): Promise<string> {
  const { builtinOpenApi, customOpenApi } = await import("../kinds/openapi.js");
  const crds = input.crds.map((bytes) => parse(textOf(bytes)));
  return JSON.stringify(builtinOpenApi(input.apiVersion) ?? customOpenApi(crds, input.apiVersion));
}

/** Reads the body of a request that stores nothing, such as an access review. */
export function readBody(input: { body: Body; encoding: Encoding }) {
  return parseObject(input.body, input.encoding).then(({ value }) => ({ value }), failureOf);
}
