import { ApiError, apiVersionOf, type KubeObject, type ObjectMeta } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { notFound } from "../../../conventions/api-errors.js";
import type { Decision } from "../../write/write-request.js";
import { create, refuseObstacle, wipeServerFields } from "./create.js";
import { decodeObject, type Shape } from "./decode.js";
import { applyConfig, trackUpdate } from "./ownership.js";
import { readConfig, readObject } from "./read-request.js";
import { scaled } from "./scale.js";
import { checkSameObject, update } from "./update.js";
import type { EditJob } from "./write-job.js";

/** The one path of every write but a delete: stage, mutate, settle, validate. */
export async function decideEdit(job: EditJob): Promise<Decision> {
  const { kind, live, request, task, reviewer } = job;
  if (!live && !mayCreate(job)) throw notFound(kind.resource, request.name);
  const staged: KubeObject | undefined = task.staged ? JSON.parse(task.staged) : await stage(job);
  if (staged && !live) refuseObstacle(staged, job);
  const object = staged && reviewer ? reviewer.mutate(staged, job) : staged;
  if (!object) return { action: "none" };
  return live ? update(object, live, job) : create(object, job);
}

/** Decodes, merges, defaults and records ownership. */
async function stage(job: EditJob): Promise<KubeObject | undefined> {
  const { kind, live, request } = job;
  if (live && request.subresource === "scale") return scaled(live, job);

  const shape: Shape = {
    apiVersion: apiVersionOf(kind.resource),
    kind: kind.resource.kind,
    mustNameKind: kind.isCustom,
    decode: (input) => kind.decode(input, { keepsNulls: request.verb === "apply" }),
  };
  if (request.verb === "apply") return applied(shape, job);
  const object = await updated(shape, job);
  if (live && request.verb === "replace") checkSameObject(object, live, job);
  return object;
}

function mayCreate({ kind, request }: EditJob): boolean {
  if (request.subresource || request.verb === "patch") return false;
  return request.verb !== "replace" || kind.createsOnReplace;
}

/** Undefined if the apply changes nothing and no admission matches, which spares it defaulting and validation. */
async function applied(shape: Shape, job: EditJob): Promise<KubeObject | undefined> {
  const input = applyConfig(await readConfig(shape, job), job);
  if (!job.reviewer && !job.task.needsConversion && jsonEqual(input, job.live)) return undefined;
  const refuse = (message: string) => new ApiError({ code: 500, message });
  const object = decodeObject(shape, { input, duplicates: () => [], refuse }, job);
  job.kind.applyDefaults(object);
  return object;
}

async function updated(shape: Shape, job: EditJob): Promise<KubeObject> {
  const { kind, live, request } = job;
  const object = decodeObject(shape, await readObject(shape, live ?? {}, job), job);
  if (request.verb === "create") wipeServerFields(object);
  kind.applyDefaults(object);
  if (live && request.subresource === "finalize") {
    const { resourceVersion } = object.metadata;
    const metadata: ObjectMeta = { ...live.metadata, resourceVersion };
    return { ...live, metadata, spec: object.spec ?? {} };
  }
  return trackUpdate(object, job);
}
