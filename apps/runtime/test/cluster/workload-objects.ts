// Stored objects for the tables of the workloads' decisions.
import { timestamp } from "@slipway/client";
import { START } from "./support.ts";

export const NOW = START;
export const LABELS = { app: "web" };

export const secondsAgo = (seconds) => timestamp(NOW - seconds * 1000);

export function template(image = "web:1", spec = {}) {
  return { metadata: { labels: LABELS }, spec: { containers: [{ name: "web", image }], ...spec } };
}

export function stored(kind, name, { metadata = {}, spec = {}, status = {}, owner, ...rest } = {}) {
  const reference = owner && { kind: owner.kind, name: owner.metadata.name, controller: true };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: {
      name,
      namespace: "default",
      uid: `uid-${name}`,
      generation: 1,
      resourceVersion: "1",
      creationTimestamp: secondsAgo(3600),
      labels: LABELS,
      ownerReferences: owner && [{ ...reference, uid: owner.metadata.uid }],
      ...metadata,
    },
    spec,
    status,
    ...rest,
  };
}

export function workload(kind, spec = {}, rest = {}) {
  const all = { selector: { matchLabels: LABELS }, template: template(), ...spec };
  return stored(kind, "web", { spec: all, ...rest });
}

const readyFor = (seconds) => ({
  phase: "Running",
  conditions: [{ type: "Ready", status: "True", lastTransitionTime: secondsAgo(seconds) }],
});

const STATES = {
  ready: { status: readyFor(3600) },
  fresh: { status: readyFor(5) },
  unready: { status: { phase: "Running" } },
  pending: { status: { phase: "Pending" } },
  failed: { status: { phase: "Failed" } },
  succeeded: { status: { phase: "Succeeded" } },
  terminating: { status: readyFor(3600), metadata: { deletionTimestamp: secondsAgo(1) } },
};

export function pod(
  owner,
  name,
  state = "ready",
  { node = "a", labels, annotations, status } = {},
) {
  return stored("Pod", name, {
    owner,
    metadata: { labels: { ...LABELS, ...labels }, annotations, ...STATES[state].metadata },
    spec: { nodeName: node || undefined },
    status: { ...STATES[state].status, ...status },
  });
}

/** The writes of a decision to one kind, but for those to a status. */
export function writesTo(kind, { actions }) {
  return actions.flat().filter((action) => action.kind?.kind === kind && !action.subresource);
}

export function statusIn({ actions }) {
  return actions.flat().find((action) => action.subresource === "status")?.object.status;
}
