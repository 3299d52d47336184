import { apiVersionOf, type KubeObject } from "@slipway/client";
import { badRequest, methodNotAllowed } from "../../../conventions/api-errors.js";
import { decodeBuiltin } from "../../../kinds/builtin-kind.js";
import { subresourceRow } from "../../subresources.js";
import type { Decision } from "../../write/write-request.js";
import { refuseObstacle } from "./create.js";
import { decodeObject, type Shape } from "./decode.js";
import { readObject } from "./read-request.js";
import type { EditJob } from "./write-job.js";

/** Reads and admits what is created on a subresource, such as an Eviction. It stores nothing. */
export async function decideActionBody(job: EditJob): Promise<Decision> {
  const { request, task, reviewer } = job;
  const staged: KubeObject = task.staged ? JSON.parse(task.staged) : await read(job);
  refuseObstacle(staged, job);
  const body = reviewer ? reviewer.mutate(staged, job) : staged;
  if (!body) return { action: "none" };
  if (body.metadata.name !== request.name) {
    throw badRequest(`name in URL does not match name in ${body.kind} object`);
  }
  await reviewer?.validate(body, job);
  return { action: "none", actionBody: JSON.stringify(body) };
}

async function read(job: EditJob): Promise<KubeObject> {
  const { type, formerVersion } = subresourceRow(job.request.subresource) ?? {};
  if (!type) throw methodNotAllowed();
  const apiVersion = apiVersionOf(type);
  const shape: Shape = {
    apiVersion,
    kind: type.kind,
    mustNameKind: false,
    decode: (input) => decodeBuiltin(apiVersion, type.kind, input),
  };
  const reading = await readObject(shape, {}, job);
  if (formerVersion && reading.input.apiVersion === formerVersion)
    reading.input.apiVersion = apiVersion;
  return decodeObject(shape, reading, job);
}
