// The `log` subresource. No container runs here, so each has the same one line.
import { type LogOptions, timestamp } from "@slipway/client";
import { badRequest, invalid } from "../../conventions/api-errors.js";
import { containersOf } from "../../kinds/builtin/pod/containers/each-container.js";
import type { ContainerStatus, Pod } from "../../structs/generated/types.js";
import { invalidValue } from "../../validation/field-errors.js";
import type { StoredObject } from "../stored-object.js";

const LINE = "Nothing runs here: Slipway only simulates this container.\n";
const PULL_TROUBLES = new Map([
  ["ErrImagePull", "image can't be pulled"],
  ["ImagePullBackOff", "trying and failing to pull image"],
]);

/** The line dates from when its container started. */
export type LogQuery = Omit<LogOptions, "signal"> & Readonly<{ sinceTime?: string | undefined }>;

export function podLog(stored: StoredObject, query: LogQuery, now: number): string {
  const pod: Pod = JSON.parse(stored.json);
  checkRanges(stored.name, query);
  const container = chooseContainer(pod, query.container);
  if (!pod.spec.nodeName) return "";

  const startedAt = startOf(pod, container, query.previous) ?? timestamp(now);
  const { tailLines, limitBytes, sinceSeconds, sinceTime = "", timestamps } = query;
  const since = sinceSeconds ? now - sinceSeconds * 1000 : Date.parse(sinceTime);
  if (tailLines === 0 || Date.parse(startedAt) < since) return "";
  return (timestamps ? `${startedAt} ${LINE}` : LINE).slice(0, limitBytes);
}

function checkRanges(podName: string, query: LogQuery): void {
  const least = [
    ["tailLines", 0, "must be greater than or equal to 0"],
    ["limitBytes", 1, "must be greater than 0"],
    ["sinceSeconds", 1, "must be greater than 0"],
  ] as const;
  const causes = least
    .filter(([field, minimum]) => (query[field] ?? minimum) < minimum)
    .map(([field, , rule]) => invalidValue(field, query[field], rule));
  if (causes.length > 0) throw invalid({ group: "", kind: "PodLogOptions" }, podName, causes);
}

function chooseContainer({ metadata, spec }: Pod, wanted: string | undefined): string {
  const containers = spec.containers ?? [];
  const names = containersOf(spec).map(({ name }) => name);
  const chosen = wanted || (containers.length === 1 ? containers[0]?.name : undefined);
  if (!chosen) {
    const choices = `choose one of: [${names.join(" ")}]`;
    throw badRequest(`a container name must be specified for pod ${metadata.name}, ${choices}`);
  }
  if (names.includes(chosen)) return chosen;
  throw badRequest(`container ${chosen} is not valid for pod ${metadata.name}`);
}

/** When the run that is asked for began. If there is none, this throws what a kubelet answers. */
function startOf({ metadata, status }: Pod, container: string, isPrevious: boolean | undefined) {
  const statuses: ContainerStatus[] = [
    ...(status.initContainerStatuses ?? []),
    ...(status.containerStatuses ?? []),
    ...(status.ephemeralContainerStatuses ?? []),
  ];
  const found = statuses.find(({ name }) => name === container);
  const title = `container "${container}" in pod "${metadata.name}"`;
  if (!found) throw badRequest(`${title} is not available`);

  const { state, lastState } = found;
  const current = isPrevious ? undefined : (state.running ?? state.terminated);
  const run = current ?? lastState.terminated;
  if (run) return run.startedAt;
  if (isPrevious) throw badRequest(`previous terminated ${title} not found`);
  const reason = state.waiting?.reason ?? "";
  throw badRequest(`${title} is waiting to start: ${PULL_TROUBLES.get(reason) ?? reason}`);
}
