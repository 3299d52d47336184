import { timestamp } from "@slipway/client";
import { badRequest } from "../../../conventions/api-errors.js";
import { DecodeError } from "../../../structs/decode-error.js";
import { parseObject } from "../../body/body.js";
import type { Decision } from "../../write/write-request.js";
import { draftOf } from "./draft.js";
import type { WriteJob } from "./write-job.js";

export async function decideRestore(job: WriteJob): Promise<Decision> {
  const { kind, request, task } = job;
  const { value } = await parseObject(request.body, "json");
  try {
    const { object } = kind.decode(value);
    kind.applyDefaults(object);
    // An export that was tidied by hand may lack these.
    object.metadata.uid ||= task.uid;
    object.metadata.creationTimestamp ||= timestamp(task.now);
    if (kind.resource.namespaced) object.metadata.namespace = request.namespace;
    // The other cluster has judged its claims, and may hand out addresses by other rules.
    return { action: "put", draft: { ...draftOf(object, job), claims: [] } };
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw badRequest(`${kind.resource.kind} ${JSON.stringify(request.name)}: ${error.message}`);
  }
}
