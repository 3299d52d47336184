import { EVERYTHING, matchesSelector } from "@slipway/bimultimap";
import { ApiError } from "@slipway/client";
import { invalid } from "../../conventions/api-errors.js";
import type { Eviction, Pod, PodDisruptionBudget } from "../../structs/generated/types.js";
import { invalidValue } from "../../validation/field-errors.js";
import { readSelector } from "../../validation/labels.js";
import { patchObject } from "../controllers/controller.js";
import type { StoredObject } from "../stored-object.js";
import type { DeleteParameters } from "../write/write-request.js";
import { type ActionCall, amend, onLatest, unlessOvertaken } from "./action.js";
import { charge, isProtectable } from "./disruption.js";
import { withTrueCondition } from "./pod-conditions.js";

const BUDGETS = "poddisruptionbudgets.policy";
const UNSAFE_OPTION = "ignoreStoreReadErrorWithClusterBreakingPotential";
const EVICTED = {
  type: "DisruptionTarget",
  reason: "EvictionByEvictionAPI",
  message: "Eviction API: evicting",
};

/** Deletes a Pod, unless a PodDisruptionBudget needs it. */
export async function evict(call: ActionCall, { deleteOptions = {} }: Eviction): Promise<void> {
  const { engine, request } = call;
  if (deleteOptions[UNSAFE_OPTION]) {
    const detail = "can not be set for pod eviction, try after removing the option";
    const cause = invalidValue(`deleteOptions.${UNSAFE_OPTION}`, true, detail);
    throw invalid({ group: "policy", kind: "Eviction" }, request.name, [cause]);
  }
  const isDryRun = request.dryRun || Boolean(deleteOptions.dryRun?.length);
  let chargedUid: string | undefined;

  await onLatest(call, async (stored) => {
    const pod: Pod = JSON.parse(stored.json);
    // Bad options and failed preconditions are found before they cost the budget anything.
    await remove(call, { ...deleteOptions, dryRun: deleteOptions.dryRun ?? ["All"] });
    if (isProtectable(pod) && chargedUid !== stored.uid) {
      const outcome = await consultBudget(call, pod, isDryRun);
      if (outcome === "overtaken") return outcome;
      if (outcome === "charged") chargedUid = stored.uid;
    }
    if (isDryRun) return "done";

    const conditions = withTrueCondition(pod, EVICTED, engine.clock.now());
    if (!(await amend(call, stored, { status: { conditions } }))) return "overtaken";
    // Once it is marked, the Pod goes however it changes, but a successor of its name stays.
    await unlessOvertaken(remove(call, { ...deleteOptions, preconditions: { uid: stored.uid } }));
    return "done";
  });
}

/** Admission has seen the Eviction, and does not see the delete. */
function remove({ engine, endpoint, request }: ActionCall, parameters: DeleteParameters) {
  const { namespace, name } = request;
  const deletion = { verb: "delete", encoding: "json", body: "", parameters } as const;
  return engine.write(endpoint, { ...deletion, namespace, name }, { isAdmitted: true });
}

async function consultBudget(
  call: ActionCall,
  pod: Pod,
  isDryRun: boolean,
): Promise<"free" | "charged" | "overtaken"> {
  const { engine } = call;
  const [object, ...others] = budgetsOf(call, pod);
  if (others.length > 0) {
    const message =
      "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
    throw new ApiError({ code: 500, message });
  }
  const status = object && charge(JSON.parse(object.json), pod, engine.clock.now());
  if (!object || !status || isDryRun) return "free";
  const options = { manager: "kube-apiserver", subresource: "status" } as const;
  try {
    await patchObject(engine, { storage: BUDGETS, object }, { status }, options);
    return "charged";
  } catch (error) {
    // A webhook may answer with a conflict too, so only a changed budget is worth another attempt.
    if (engine.state.latest(BUDGETS, object) === object) throw error;
    return "overtaken";
  }
}

function budgetsOf({ engine, request: { namespace } }: ActionCall, pod: Pod): StoredObject[] {
  const all = engine.state.collection(BUDGETS).select({ namespace, labels: EVERYTHING });
  return [...all].filter(({ json }) => {
    const selector = readSelector((JSON.parse(json) as PodDisruptionBudget).spec.selector);
    return selector !== undefined && matchesSelector(selector, pod.metadata.labels);
  });
}
