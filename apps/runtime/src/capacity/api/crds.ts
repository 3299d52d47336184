// The source of deploy/crds.yaml. What a schema cannot say, the controller reports as a condition:
// a CEL rule here would make every start of the embedded control plane load an interpreter.

import { apiVersionOf, type KubeObject, type Resource } from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import type { JsonObject } from "@slipway/core";
import { qualified } from "../../conventions/resources.js";
import { POOLS, RESERVATIONS } from "./kinds.js";
import {
  MAX_MAINTENANCE_WINDOWS,
  MAX_NAMESPACES_IN_SHARE,
  MAX_OCCURRENCES,
  MAX_RESOURCES,
  MAX_SHARES,
} from "./limits.js";

export const REVISION_ANNOTATION = "slipway.dev/crd-revision";

/** Raise it with each change to a schema, so that an older Slipway leaves the new CRDs alone. */
export const CRD_REVISION = 2;

export type Crd = KubeObject & { spec: { versions: JsonObject[] } };

const STRING = { type: "string" };
const INTEGER = { type: "integer" };
const TIME = { type: "string", format: "date-time" };

function record(properties: JsonObject, ...required: string[]): JsonObject {
  return { type: "object", ...(required.length > 0 && { required }), properties };
}

function listOf(items: JsonObject): JsonObject {
  return { type: "array", items };
}

function text(description: string, maxLength: number): JsonObject {
  return { description, type: "string", minLength: 1, maxLength };
}

function quantities(description: string): JsonObject {
  return {
    description,
    type: "object",
    minProperties: 1,
    maxProperties: MAX_RESOURCES,
    additionalProperties: { "x-kubernetes-int-or-string": true },
  };
}

const WINDOW = record({ start: TIME, end: TIME }, "start", "end");

const CONDITIONS = listOf(
  record(
    {
      type: STRING,
      status: STRING,
      reason: STRING,
      message: STRING,
      lastTransitionTime: TIME,
      observedGeneration: INTEGER,
    },
    "type",
    "status",
  ),
);

const MAINTENANCE = record(
  { start: TIME, end: TIME, resources: quantities("What is out of service. By default, all.") },
  "start",
  "end",
);

const SHARE = record(
  {
    namespaces: {
      description: 'Those that are named count together. Under "*", each counts alone.',
      ...listOf({ ...STRING, maxLength: 63, pattern: "^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$" }),
      minItems: 1,
      maxItems: MAX_NAMESPACES_IN_SHARE,
    },
    peak: quantities("The most that they may hold at one time."),
    average: quantities("The most that they may hold on average, over any stretch of the window."),
    window: text("The length of that stretch, such as 7d.", 64),
  },
  "namespaces",
);

const POLICY = record({
  maxDuration: text("The longest window, such as 3d.", 64),
  horizon: text("Nothing ends later than this from now, such as 90d.", 64),
  shares: {
    description: 'The first that names a namespace, or "*", applies to it.',
    ...listOf(SHARE),
    maxItems: MAX_SHARES,
  },
  guard: {
    description: "A Job that asks for these runs only within its booking, or in unbooked room.",
    ...listOf(STRING),
    maxItems: MAX_RESOURCES,
  },
});

const UNGUARDED_PODS = record({
  count: INTEGER,
  resources: quantities("What they ask for together."),
  names: listOf(STRING),
});

const POOL = {
  spec: record(
    {
      capacity: quantities("How much of each resource can be booked at any one time."),
      maintenance: { ...listOf(MAINTENANCE), maxItems: MAX_MAINTENANCE_WINDOWS },
      policy: { description: "Who may book how much, and what is enforced.", ...POLICY },
    },
    "capacity",
  ),
  status: record({
    observedGeneration: INTEGER,
    bookings: INTEGER,
    unguardedPods: {
      description: "The Pods that ask for guarded resources and belong to no Job.",
      ...UNGUARDED_PODS,
    },
    conditions: CONDITIONS,
    ledger: {
      description: "Every booking. Only the controller may write it.",
      type: "object",
      // So that it is one line of managedFields, and a newer format is never pruned.
      "x-kubernetes-map-type": "atomic",
      "x-kubernetes-preserve-unknown-fields": true,
    },
  }),
};

const REPEAT = record(
  {
    cron: text("When each window opens, such as 0 22 * * 1-5.", 256),
    timeZone: text("An IANA name, such as Europe/Berlin. By default, UTC.", 64),
    count: { ...INTEGER, minimum: 1, maximum: MAX_OCCURRENCES },
  },
  "cron",
  "count",
);

const JOB_SELECTOR = record({
  matchLabels: { type: "object", additionalProperties: STRING },
  matchExpressions: listOf(
    record({ key: STRING, operator: STRING, values: listOf(STRING) }, "key", "operator"),
  ),
});

const RESERVATION = {
  spec: record(
    {
      pool: {
        ...text("The name of a CapacityPool.", 253),
        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$",
      },
      resources: quantities("How much of each resource to hold."),
      duration: text("The length of each window, such as 90m, 2h30m or 3d.", 64),
      start: { description: "Exactly when. By default, the earliest slot that fits.", ...TIME },
      notBefore: { description: "No window opens earlier. By default, now.", ...TIME },
      deadline: { description: "No window closes later.", ...TIME },
      repeat: { description: "Books all of these occurrences, or none.", ...REPEAT },
      jobSelector: {
        description: "Jobs of this namespace that may run only inside the windows.",
        ...JOB_SELECTOR,
        "x-kubernetes-map-type": "atomic",
      },
      releaseWhenDone: {
        description: "Frees the rest of a window once the selected Jobs have finished.",
        type: "boolean",
      },
      warnBefore: text("How long before a window closes its running Jobs get an Event.", 64),
    },
    "pool",
    "resources",
    "duration",
  ),
  status: record({
    observedGeneration: INTEGER,
    phase: { description: "Booked, Active, Finished or Unschedulable.", ...STRING },
    conditions: CONDITIONS,
    arrival: { description: "Orders Reservations that were created in one second.", ...INTEGER },
    poolGeneration: { description: "The generation of the pool that refused it.", ...INTEGER },
    pool: { description: "The pool that holds the booking.", ...STRING },
    request: { description: "A hash of the request that was booked.", ...STRING },
    windows: { description: "What is booked. Each end is excluded.", ...listOf(WINDOW) },
    window: { description: "The open window, or else the next, or else the last.", ...WINDOW },
  }),
};

function column(name: string, jsonPath: string, more: JsonObject = {}): JsonObject {
  return { name, type: "string", jsonPath, ...more };
}

function conditionPath(type: string, field: string): string {
  return `.status.conditions[?(@.type=="${type}")].${field}`;
}

function define(resource: Resource, about: string, fields: JsonObject, columns: JsonObject[]): Crd {
  const { group, kind, plural } = resource;
  const age = column("Age", ".metadata.creationTimestamp", { type: "date" });
  const head = { apiVersion: STRING, kind: STRING, metadata: { type: "object" } };
  const version = {
    name: resource.version,
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: [...columns, age],
    schema: { openAPIV3Schema: { description: about, ...record({ ...head, ...fields }, "spec") } },
  };
  const spec = {
    group,
    scope: resource.namespaced ? "Namespaced" : "Cluster",
    names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
    versions: [version],
    conversion: { strategy: "None" },
  };
  const annotations = { [REVISION_ANNOTATION]: String(CRD_REVISION) };
  const metadata = { name: qualified(plural, group), annotations };
  return {
    apiVersion: apiVersionOf(CustomResourceDefinition),
    kind: CustomResourceDefinition.kind,
    metadata,
    spec,
  };
}

export const CAPACITY_CRDS: readonly Crd[] = [
  define(POOLS, "Resources that can be booked ahead of time.", POOL, [
    column("Capacity", ".spec.capacity"),
    column("Bookings", ".status.bookings", INTEGER),
    column("Ready", conditionPath("Ready", "status")),
    column("Overcommitted", conditionPath("Overcommitted", "status")),
  ]),
  define(RESERVATIONS, "A request for part of a CapacityPool, for a time.", RESERVATION, [
    column("Pool", ".spec.pool"),
    column("Phase", ".status.phase"),
    column("Ready", conditionPath("Ready", "status")),
    column("Start", ".status.window.start"),
    column("End", ".status.window.end"),
    column("Resources", ".spec.resources"),
    column("Message", conditionPath("Ready", "message"), { priority: 1 }),
  ]),
];
