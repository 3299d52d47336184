// The core group and events.k8s.io show the same objects, under different field names.

import type { KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { builtinResources } from "../../catalog.js";
import type { Event, EventsV1Event } from "../../generated/types.js";
import { textsAt } from "../../selectable-fields.js";
import { decodeStruct } from "../../structs/decode.js";
import { structNamed } from "../../structs/struct.js";
import type { Field } from "../../validation/field.js";
import { pathSegment, qualifiedName } from "../../validation/names.js";
import type { Group, Rules } from "../rules.js";

const NEW_NAMES = {
  involvedObject: "regarding",
  message: "note",
  source: "deprecatedSource",
  firstTimestamp: "deprecatedFirstTimestamp",
  lastTimestamp: "deprecatedLastTimestamp",
  count: "deprecatedCount",
  reportingComponent: "reportingController",
};

/** The event with each of those fields under both its names. */
function withBothNames(event: JsonObject): JsonObject {
  const both = { ...event };
  for (const [oldName, newName] of Object.entries(NEW_NAMES)) {
    both[oldName] = event[oldName] ?? event[newName] ?? null;
    both[newName] = both[oldName];
  }
  return both;
}

/** Decoding drops the names that the version lacks. */
function convert(
  event: JsonObject,
  apiVersion: string,
  struct: "Event" | "EventsV1Event",
): JsonObject {
  return decodeStruct(structNamed(struct), { ...withBothNames(event), apiVersion }).value;
}

const toCore = (event: EventsV1Event) => convert(event, "v1", "Event") as Event;

const SELECTABLE = builtinResources
  .filter(({ storage }) => storage === "events")
  .flatMap(({ selectableFields }) => selectableFields);

/** An event written through one group may be selected through the other. */
function selectable(event: Event): Record<string, string> {
  const source = event.source.component ?? event.reportingComponent;
  return { ...textsAt(SELECTABLE, withBothNames(event) as KubeObject), source };
}

function validateCore(event: Event, root: Field, controllerField = "reportingComponent"): void {
  const { namespace = "" } = event.involvedObject;
  const home = event.metadata.namespace;
  const isAtHome = event.eventTime
    ? namespace !== "" || home === "default" || home === "kube-system"
    : (namespace || "default") === home;
  if (!isAtHome)
    root.at("involvedObject.namespace").invalid(namespace, "does not match event.namespace");
  if (!event.eventTime) return;
  root.at(controllerField).present(event.reportingComponent);
  root.at(controllerField).follows(event.reportingComponent, qualifiedName);
  for (const name of ["reportingInstance", "action", "reason"] as const)
    root.at(name).present(event[name]);
}

const core: Rules<Event> = {
  name: pathSegment,
  createsOnReplace: true,
  validate: (event, root) => validateCore(event, root),
  selectable,
};

const current: Rules<EventsV1Event> = {
  createsOnReplace: true,
  validate(object, root, old) {
    const event = toCore(object);
    validateCore(event, root, "reportingController");
    if (old) {
      root.allImmutable(event, toCore(old), [
        "involvedObject",
        "reason",
        "message",
        "type",
        "eventTime",
        "action",
        "related",
      ]);
      return;
    }
    root.at("eventTime").present(event.eventTime);
    const { type = "", source } = event;
    if (type !== "Normal" && type !== "Warning")
      root.at("type").invalid("", `has invalid value: ${type}`);
    const { firstTimestamp, lastTimestamp, count } = event;
    const deprecated = {
      firstTimestamp,
      lastTimestamp,
      count,
      source: source.component ?? source.host,
    };
    for (const [name, value] of Object.entries(deprecated)) {
      if (value) root.at(name).invalid("", "needs to be unset");
    }
  },
  selectable: (event) => selectable(toCore(event)),
  toStored: toCore,
  fromStored: (stored) => convert(stored, "events.k8s.io/v1", "EventsV1Event") as EventsV1Event,
};

export const events: Group = { kinds: { Event: core, EventsV1Event: current } };
