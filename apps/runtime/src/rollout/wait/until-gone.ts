import type { KubeObject, Resource } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { callsAbout } from "../journal.js";
import { listAt, textAt } from "../objects/fields.js";
import type { Member } from "../objects/member.js";
import type { WaitContext } from "./context.js";

/** Waits for an object whose deletion has begun. If the run ends first, says what held it. */
export async function untilGone(
  member: Member,
  resource: Resource,
  doomed: KubeObject,
  context: WaitContext,
) {
  const read = await context.cluster.get(resource, member.ref, callsAbout(member, context));
  let object: KubeObject | undefined =
    read?.metadata.uid === doomed.metadata.uid ? read : undefined;
  for (let round = 0; object; round++) {
    const why = whatHolds(object);
    context.journal.waiting(member, why);
    object = await context.waiter.next(resource, object, round).catch((error) => {
      throw context.signal.aborted
        ? new SlipwayError("STILL_THERE", `it is not gone: ${why}`)
        : error;
    });
  }
}

function whatHolds(object: KubeObject): string {
  // A Namespace keeps finalizers in its spec too, and lists what is left in it as conditions.
  const finalizers = ["metadata", "spec"].flatMap((part) => listAt(object, part, "finalizers"));
  const remains = listAt(object, "status", "conditions")
    .filter((it) => valueAt(it, "status") === "True")
    .filter((it) => /^(Namespace|Terminating)/.test(textAt(it, "type")))
    .map((it) => textAt(it, "message"));
  const held = finalizers.length > 0 ? `finalizers hold it: ${finalizers.join(", ")}` : "";
  return [held, ...remains].filter(Boolean).join(". ") || "it is shutting down";
}
