import { createHash } from "node:crypto";
import type { KubeObject } from "@slipway/client";
import { DEFAULT_SETTINGS } from "../../../conventions/api-settings.js";
import type { Kind, WriteContext } from "../../../kinds/kind.js";
import type {
  DeleteParameters,
  EditRequest,
  WriteRequest,
  WriteTask,
} from "../../write/write-request.js";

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
  /** The `apiVersion` in which the live object is stored. */
  storedVersion: string | undefined;
  context: WriteContext;
  reviewer: Reviewer | undefined;
  /** Set while a replacement is decoded, and read when its generation is counted. */
  findings: { hadEmptyField?: boolean };
}>;

export type EditJob = WriteJob<EditRequest>;

export function createJob(
  task: WriteTask,
  kind: Kind,
  warn: (text: string) => void,
  reviewer?: Reviewer,
): WriteJob {
  const stored: KubeObject | undefined = task.live && JSON.parse(task.live);
  const storedVersion = stored?.apiVersion;
  const live = stored && task.needsConversion ? kind.fromStored(stored) : stored;
  const taken = task.taken && new Set(task.taken);
  const context: WriteContext = {
    now: task.now,
    settings: task.settings ?? DEFAULT_SETTINGS,
    user: task.user,
    random: randomFrom(task.uid),
    isTaken: (claim) => taken?.has(claim) ?? false,
    warn,
  };
  return {
    task,
    request: task.request,
    kind,
    live,
    storedVersion,
    context,
    reviewer,
    findings: {},
  };
}

const DRAW_BYTES = 6;
const DRAWS_PER_DIGEST = 10;

/** Whole numbers below a bound, the same for the same seed. */
function randomFrom(seed: string): WriteContext["random"] {
  let draws = 0;
  let digest: Buffer;
  return (bound) => {
    const index = draws++ % DRAWS_PER_DIGEST;
    if (index === 0) digest = createHash("sha512").update(`${seed}/${draws}`).digest();
    return digest.readUIntBE(index * DRAW_BYTES, DRAW_BYTES) % bound;
  };
}
