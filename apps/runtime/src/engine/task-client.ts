import { apiVersionOf } from "@slipway/client";
import { internalError, tooManyRequests } from "../conventions/api-errors.js";
import { type Pool, PoolError, type Tasks } from "../pool/pool.js";
import type { TaskModule } from "../pool/protocol.js";
import type { Endpoint } from "./catalog.js";
import type { Header } from "./stored-object.js";
import type * as tasks from "./worker/tasks.js";
import type { KindRef } from "./write/write-request.js";

export type EngineTasks = Tasks<typeof tasks>;

/** The same tasks, failing as the API does. */
export function apiTasks<Module extends TaskModule>(run: Tasks<Module>): Tasks<Module> {
  return (name, input, bytes) =>
    run(name, input, bytes).catch((error) => {
      if (!(error instanceof PoolError)) throw error;
      throw error.code === "POOL_FULL" ? tooManyRequests() : internalError(error.message);
    });
}

export function engineTasks(pool: Pool): EngineTasks {
  return apiTasks(pool.tasks<typeof tasks>("engine"));
}

export function kindRef({ resource: { group, version, kind }, crd }: Endpoint): KindRef {
  return { group, version, kind, crd };
}

/** Whether the stored text differs, or may differ, from what the endpoint shows. */
export function needsConversion(object: Header, { resource, crd }: Endpoint): boolean {
  return object.crdHash !== crd?.hash || object.apiVersion !== apiVersionOf(resource);
}
