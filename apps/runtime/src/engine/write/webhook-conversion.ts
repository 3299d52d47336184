import { ApiError, apiVersionOf, splitApiVersion } from "@slipway/client";
import type { Endpoint } from "../catalog.js";
import type { Converter, Review } from "../hooks.js";
import { atRevision, type StoredObject } from "../stored-object.js";
import type { EngineTasks } from "../task-client.js";

type Conversion = Readonly<{
  convert: Converter;
  endpoint: Endpoint;
  live: StoredObject | undefined;
  tasks: EngineTasks;
}>;

/** Puts a conversion webhook on both sides of a write: before staging, and before the commit. */
export function converting(decide: Review["decide"], conversion: Conversion): Review["decide"] {
  const { convert, endpoint, live, tasks } = conversion;
  const requested = apiVersionOf(endpoint.resource);
  const { storedAs } = endpoint.resource;
  return async (task, bytes) => {
    const isForeign = live !== undefined && live.apiVersion !== requested;
    const [shown] = isForeign ? await convert([live.json], requested) : [task.live];
    const outcome = await decide({ ...task, live: shown, keepsVersion: true }, bytes);
    if ("failure" in outcome) return outcome;
    let { draft } = outcome;
    // A write that changes nothing still moves an object to a new storage version.
    const isMoved =
      outcome.action === "none" && task.request.verb !== "delete" && live?.apiVersion !== storedAs;
    const json = draft?.json ?? (isMoved ? shown : undefined);
    if (json === undefined) return outcome;

    if (!draft || requested !== storedAs) {
      const [object = json] = requested === storedAs ? [] : await convert([json], storedAs);
      const kind = { ...task.kind, version: splitApiVersion(storedAs).version };
      const result = await tasks(
        "redraft",
        { task: { ...task, kind, needsConversion: false }, object },
        object.length,
      );
      if ("failure" in result) throw new ApiError(result.failure);
      draft = result.draft;
    }
    const isSame = live && atRevision(live, draft.json, live.revision).json === live.json;
    if (isSame && outcome.action === "put") return { ...outcome, action: "none", draft: undefined };
    return { ...outcome, draft, action: isMoved ? "put" : outcome.action };
  };
}
