import { createHash } from "node:crypto";
import type { KubeObject } from "@slipway/client";
import { DEFAULT_SETTINGS } from "../../conventions/api-settings.js";
import type { Kind, WriteContext } from "../../kinds/kind.js";
import type { DeleteParameters, WriteRequest, WriteTask } from "./request.js";

/** Admission, as far as it runs in the worker. Either step refuses by throwing an `ApiError`. */
export type Reviewer = Readonly<{
  /** Gives the staged object, changed and defaulted again. Undefined ends the task, storing nothing. */
  mutate(object: KubeObject, job: WriteJob): KubeObject | undefined;
  /** Sees the settled object, or none on a delete, and the options that the request gave. */
  validate(
    object: KubeObject | undefined,
    job: WriteJob,
    options?: DeleteParameters,
  ): Promise<void>;
}>;

/** A task once its kind is compiled and its live object parsed. */
export type WriteJob<Request extends WriteRequest = WriteRequest> = Readonly<{
  task: WriteTask;
  request: Request;
  kind: Kind;
  /** In the request's version. Nothing may change it. */
  live: KubeObject | undefined;
  context: WriteContext;
  reviewer: Reviewer | undefined;
  /** What decoding a replacement found, for the steps after it. */
  findings: { hadEmptyField?: boolean };
}>;

export function createJob(
  task: WriteTask,
  kind: Kind,
  warn: (text: string) => void,
  reviewer?: Reviewer,
): WriteJob {
  const stored: KubeObject | undefined = task.live && JSON.parse(task.live);
  const live = stored && task.needsConversion ? kind.fromStored(stored) : stored;
  const taken = task.taken && new Set(task.taken);
  let draws = 0;
  const context: WriteContext = {
    now: task.now,
    settings: task.settings ?? DEFAULT_SETTINGS,
    user: task.user,
    random(bound) {
      const digest = createHash("sha256").update(`${task.uid}/${draws++}`).digest();
      return digest.readUIntBE(0, 6) % bound;
    },
    isTaken: (claim) => taken?.has(claim) ?? false,
    warn,
  };
  return { task, request: task.request, kind, live, context, reviewer, findings: {} };
}
