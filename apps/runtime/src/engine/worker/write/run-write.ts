import { ApiError, type Failure } from "@slipway/client";
import type { Decision, WriteOutcome, WriteTask } from "../../write/write-request.js";
import { resolveKind } from "../kind-cache.js";
import { decideActionBody } from "./action-body.js";
import { decideAmend } from "./amend.js";
import { decideBind } from "./bind.js";
import { decideDelete } from "./delete.js";
import { decideEdit } from "./edit.js";
import { decideRestore } from "./restore.js";
import { createJob, type Reviewer } from "./write-job.js";

/** Keeps the reply's headers within what clients accept. */
const MAX_WARNINGS = 128;

/** An API error crosses threads as a value. */
export function failureOf(error: unknown): { failure: Failure } {
  if (error instanceof ApiError) return { failure: error.failure };
  throw error;
}

/** The worker's half of a write. */
export async function runWrite(task: WriteTask, reviewer?: Reviewer): Promise<WriteOutcome> {
  const warnings = new Set<string>();
  const warn = (text: string): void => {
    if (warnings.size < MAX_WARNINGS) warnings.add(text);
  };
  const decide = async (): Promise<Decision> => {
    const job = createJob(task, await resolveKind(task.kind), warn, reviewer);
    const { request } = job;
    if (request.verb === "restore") return decideRestore(job);
    if (request.verb === "bind") return decideBind({ ...job, request });
    if (request.verb === "amend") return decideAmend({ ...job, request });
    if (request.verb === "create" && request.subresource)
      return decideActionBody({ ...job, request });
    if (request.verb === "delete") return decideDelete({ ...job, request });
    return { ...(await decideEdit({ ...job, request })), dryRun: request.dryRun };
  };
  return { ...(await decide().catch(failureOf)), warnings: [...warnings] };
}
