import { ApiError, apiVersionOf, type KubeObject, type ObjectMeta } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { notFound } from "../../conventions/api-errors.js";
import { admit, type Shape } from "./admit.js";
import { create, wipeServerFields } from "./create.js";
import { applyConfig, trackUpdate } from "./ownership.js";
import { readConfig, readObject } from "./read-request.js";
import type { Decision, EditRequest } from "./request.js";
import { scaled } from "./scale.js";
import { checkSameObject, update } from "./update.js";
import type { WriteJob } from "./write-job.js";

type Job = WriteJob<EditRequest>;

/** The one path of every write but a delete: read, default, record ownership, prepare, validate. */
export async function decideEdit(job: Job): Promise<Decision> {
  const { kind, live, request } = job;
  if (!live && !mayCreate(job)) throw notFound(kind.resource, request.name);
  if (live && request.subresource === "scale") return update(await scaled(live, job), live, job);

  const shape: Shape = {
    apiVersion: apiVersionOf(kind.resource),
    kind: kind.resource.kind,
    mustNameKind: kind.isCustom,
    decode: (input) => kind.decode(input, { keepsNulls: request.verb === "apply" }),
  };
  const object = request.verb === "apply" ? await applied(shape, job) : await updated(shape, job);
  if (!object) return { action: "none" };
  if (!live) return create(object, job);
  if (request.verb === "replace") checkSameObject(object, live, job);
  return update(object, live, job);
}

function mayCreate({ kind, request }: Job): boolean {
  if (request.subresource || request.verb === "patch") return false;
  return request.verb !== "replace" || kind.createsOnReplace;
}

/** Undefined if the apply changes nothing, which spares it defaulting and validation. */
async function applied(shape: Shape, job: Job): Promise<KubeObject | undefined> {
  const input = applyConfig(await readConfig(shape, job), job);
  if (!job.task.needsConversion && jsonEqual(input, job.live)) return undefined;
  const refuse = (message: string) => new ApiError({ code: 500, message });
  const object = admit(shape, { input, duplicates: () => [], refuse }, job);
  job.kind.applyDefaults(object);
  return object;
}

async function updated(shape: Shape, job: Job): Promise<KubeObject> {
  const { kind, live, request } = job;
  const object = admit(shape, await readObject(shape, live ?? {}, job), job);
  if (request.verb === "create") wipeServerFields(object);
  kind.applyDefaults(object);
  if (live && request.subresource === "finalize") {
    const { resourceVersion } = object.metadata;
    const metadata: ObjectMeta = { ...live.metadata, resourceVersion };
    return { ...live, metadata, spec: object.spec ?? {} };
  }
  return trackUpdate(object, job);
}
