// The core group and events.k8s.io show the same objects, under different field names.

import type { KubeObject } from "@slipway/client";
import { type JsonObject, jsonEqual } from "@slipway/core";
import { decodeStruct } from "../../../structs/decode.js";
import type { Event, EventSeries, EventsV1Event } from "../../../structs/generated/types.js";
import { structNamed } from "../../../structs/struct.js";
import type { Field, TextRule } from "../../../validation/field.js";
import { pathSegment, qualifiedName } from "../../../validation/names.js";
import { builtinResources } from "../../catalog.js";
import { textsAt } from "../../selectable-fields.js";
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

const atMost =
  (bytes: number): TextRule =>
  (text) =>
    Buffer.byteLength(text) > bytes ? [`can have at most ${bytes} characters`] : [];

function validateSeries({ count = 0, lastObservedTime }: EventSeries, field: Field): void {
  if (count < 2) field.at("count").invalid("", "should be at least 2");
  field.at("lastObservedTime").present(lastObservedTime);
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
    root.at(name).needs(event[name], atMost(128));
  root.at("message").follows(event.message, atMost(1024));
}

const core: Rules<Event> = {
  allowsBareFinalizers: true,
  name: pathSegment,
  createsOnReplace: true,
  validate: (event, root) => validateCore(event, root),
  selectable,
};

const current: Rules<EventsV1Event> = {
  updatesSkipName: true,
  createsOnReplace: true,
  validate(object, root, old) {
    const event = toCore(object);
    validateCore(event, root, "reportingController");
    if (!jsonEqual(object.series, old?.series)) root.ifSet("series", event.series, validateSeries);
    if (old) {
      root.at("reportingController").immutable(object.reportingController, old.reportingController);
      root.allImmutable(event, toCore(old), [
        "source",
        "firstTimestamp",
        "lastTimestamp",
        "count",
        "reportingInstance",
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
