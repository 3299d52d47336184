import { ApiError, timestamp } from "@slipway/client";
import { conflict } from "../../conventions/api-errors.js";
import type { Binding, Pod } from "../../structs/generated/types.js";
import { type ActionCall, amend, onLatest } from "./action.js";
import { withCondition } from "./pod-conditions.js";

const BINDINGS = { group: "", plural: "pods/binding" };

/** Assigns a Pod to a Node, as a scheduler asks. The Node need not exist. */
export async function bind(call: ActionCall, binding: Binding): Promise<void> {
  const { engine, endpoint, request } = call;
  const { metadata, target } = binding;
  checkTarget(target);
  await onLatest(call, async (stored) => {
    const pod: Pod = JSON.parse(stored.json);
    const mismatch = failedPrecondition(binding, pod);
    if (mismatch) throw conflict(endpoint.resource, request.name, mismatch);
    const obstacle = obstacleTo(pod);
    if (obstacle) throw conflict(BINDINGS, request.name, `pod ${request.name} ${obstacle}`);

    const now = timestamp(engine.clock.now());
    const bound = await amend(call, stored, {
      metadata: { annotations: metadata.annotations },
      spec: { nodeName: target.name },
      status: { conditions: withCondition(pod, { type: "PodScheduled" }, now) },
    });
    return bound ? "done" : "overtaken";
  });
}

/** Kubernetes answers these faults with 500, not 422. */
function checkTarget({ kind = "Node", name }: Binding["target"]): void {
  const faults: string[] = [];
  if (kind !== "Node") {
    const valid = 'supported values: "Node", "<empty>"';
    faults.push(`target.kind: Unsupported value: ${JSON.stringify(kind)}: ${valid}`);
  }
  if (!name) faults.push("target.name: Required value");
  const message = faults.length > 1 ? `[${faults.join(", ")}]` : faults[0];
  if (message) throw new ApiError({ code: 500, message });
}

function failedPrecondition({ metadata: wanted }: Binding, { metadata }: Pod): string | undefined {
  const checks = [
    ["UID", wanted.uid, metadata.uid],
    ["ResourceVersion", wanted.resourceVersion, metadata.resourceVersion],
  ];
  const [field, given, actual] =
    checks.find(([, given, actual]) => given && given !== actual) ?? [];
  const values = `${field} in precondition: ${given}, ${field} in object meta: ${actual}`;
  return field && `Precondition failed: ${values}`;
}

function obstacleTo({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return "is being deleted, cannot be assigned to a host";
  if (spec.nodeName) return `is already assigned to node ${JSON.stringify(spec.nodeName)}`;
  return spec.schedulingGates ? "has non-empty .spec.schedulingGates" : undefined;
}
