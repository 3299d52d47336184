import { ApiError } from "@slipway/client";
import { conflict, notFound } from "../../../conventions/api-errors.js";
import { joinErrors } from "../../../conventions/join-errors.js";
import type { Binding, Pod } from "../../../structs/generated/types.js";
import { withTrueCondition } from "../../actions/pod-conditions.js";
import { textOf } from "../../body/body.js";
import type { BindRequest, Decision } from "../../write/write-request.js";
import { amended } from "./amend.js";
import type { WriteJob } from "./write-job.js";

const BINDINGS = { group: "", plural: "pods/binding" };

/** Assigns a Pod to a Node, as a scheduler asks. The Node need not exist. */
export function decideBind(job: WriteJob<BindRequest>): Decision {
  const { kind, live, request, task } = job;
  const binding: Binding = JSON.parse(textOf(request.body));
  checkTarget(binding.target);
  if (!live) throw notFound(kind.resource, request.name);
  const pod = live as Pod;
  const mismatch = failedPrecondition(binding, pod);
  if (mismatch) throw conflict(kind.resource, request.name, mismatch);
  const obstacle = obstacleTo(pod);
  if (obstacle) throw conflict(BINDINGS, request.name, `pod ${request.name} ${obstacle}`);

  const { annotations = {} } = binding.metadata;
  const conditions = withTrueCondition(pod, { type: "PodScheduled" }, task.now);
  const patch = {
    metadata: { annotations },
    spec: { nodeName: binding.target.name ?? "" },
    status: { conditions },
  };
  return amended(live, patch, job);
}

/** Kubernetes answers these faults with 500, not 422. */
function checkTarget({ kind = "Node", name }: Binding["target"]): void {
  const faults: string[] = [];
  if (kind !== "Node") {
    const valid = 'supported values: "Node", "<empty>"';
    faults.push(`target.kind: Unsupported value: ${JSON.stringify(kind)}: ${valid}`);
  }
  if (!name) faults.push("target.name: Required value");
  const message = joinErrors(faults);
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
