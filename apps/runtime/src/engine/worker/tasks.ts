// What the engine runs in the pool. Objects travel as JSON text, which is ten times cheaper to send.

import type { KubeObject } from "@slipway/client";
import { SCALE_TABLE } from "../../columns/scale.js";
import type { PublishedResource } from "../../kinds/kind.js";
import { textOf } from "../body/body.js";
import { serialize } from "../stored-object.js";
import type { KindRef, WriteOutcome, WriteTask } from "../write/write-request.js";
import { decodeBody, type TypedBody } from "./decode-body.js";
import { resolveKind } from "./kind-cache.js";
import { type IncludeObject, partialMetadata, scaleOf, tableRow } from "./views.js";
import { draftOf } from "./write/draft.js";
import { failureOf, runWrite } from "./write/run-write.js";
import { createJob } from "./write/write-job.js";

const parse = (json: string): KubeObject => JSON.parse(json);

/** A write that no admission matches. */
export function write(task: WriteTask): Promise<WriteOutcome> {
  return runWrite(task);
}

/** What a conversion webhook made of a draft, in the form that the engine keeps. */
export async function redraft({ task, object }: { task: WriteTask; object: string }) {
  const job = createJob(task, await resolveKind(task.kind), () => {});
  const draft = async () => ({ draft: draftOf(job.kind.fromStored(parse(object)), job) });
  return draft().catch(failureOf);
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

export function scaleTable(input: { scale: string; include: IncludeObject; now: number }): string {
  const row = tableRow({ table: SCALE_TABLE }, parse(input.scale), input.include, input.now);
  return JSON.stringify({ columnDefinitions: SCALE_TABLE.columns, rows: [row] });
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
  const { builtinOpenApi, customOpenApi } = await import("../../openapi/v3.js");
  const crds = input.crds.map((bytes) => parse(textOf(bytes)));
  return JSON.stringify(builtinOpenApi(input.apiVersion) ?? customOpenApi(crds, input.apiVersion));
}

export async function openApiV2(input: {
  resources: PublishedResource[];
  crds: Uint8Array[];
  serverVersion: string;
  asProtobuf: boolean;
}): Promise<Uint8Array> {
  const { openApiV2 } = await import("../../openapi/v2.js");
  const crds = input.crds.map((bytes) => parse(textOf(bytes)));
  const document = openApiV2(input.resources, crds, input.serverVersion);
  if (!input.asProtobuf) return new TextEncoder().encode(JSON.stringify(document));
  return (await import("../../openapi/v2-protobuf.js")).encodeOpenApiV2(document);
}

/** Reads the body of a request that stores nothing, such as an access review. */
export function readQuestion(input: TypedBody) {
  return decodeBody(input).then((value) => ({ value }), failureOf);
}
