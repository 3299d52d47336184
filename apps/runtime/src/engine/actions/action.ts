import { hasReason } from "@slipway/client";
import { notFound } from "../../conventions/api-errors.js";
import type { Endpoint } from "../catalog.js";
import type { Engine } from "../engine.js";
import type { StoredObject } from "../stored-object.js";
import type { EditRequest } from "../write/write-request.js";

/** A create on a subresource, which does something to the object that it names. */
export type ActionCall = Readonly<{ engine: Engine; endpoint: Endpoint; request: EditRequest }>;

/**
 * Decides on the object as it is now, and again for as long as another write comes between.
 * There is no limit, since each lost race means that another write has succeeded.
 */
export async function onLatest(
  { engine, endpoint: { resource }, request }: ActionCall,
  attempt: (object: StoredObject) => Promise<"done" | "overtaken">,
): Promise<void> {
  for (;;) {
    const object = engine.state.get(resource.storage, request);
    if (!object) throw notFound(resource, request.name);
    if ((await attempt(object)) === "done") return;
  }
}

/** What a conditional write resolves to, or undefined if its object had changed or gone. */
export function unlessOvertaken<Result>(write: Promise<Result>): Promise<Result | undefined> {
  return write.catch((error) => {
    if (hasReason(error, "Conflict", "NotFound")) return undefined;
    throw error;
  });
}

/** Merges a patch into the object, on the server's own authority. Undefined if it had changed. */
export async function amend(
  { engine, endpoint, request: { namespace, name, dryRun } }: ActionCall,
  { revision }: StoredObject,
  patch: object,
): Promise<StoredObject | undefined> {
  const body = JSON.stringify(patch);
  const request = { verb: "amend", namespace, name, body, revision, dryRun } as const;
  return (await unlessOvertaken(engine.write(endpoint, request, { isAdmitted: true })))?.object;
}
