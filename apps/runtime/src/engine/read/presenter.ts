import { apiVersionOf } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Activity } from "../activity.js";
import type { Endpoint } from "../catalog.js";
import type { Hooks } from "../hooks.js";
import { atRevision, type StoredObject } from "../stored-object.js";
import { type EngineTasks, kindRef, needsConversion } from "../task-client.js";
import type { IncludeObject } from "../worker/views.js";
import { chunks } from "./chunks.js";

function sizeOf(objects: readonly StoredObject[]): number {
  return objects.reduce((bytes, { json }) => bytes + json.length, 0);
}

/** Turns stored objects into what a client asked to see. Whatever needs parsing goes to the pool. */
export class Presenter {
  readonly #tasks: EngineTasks;
  readonly #clock: Clock;
  readonly #activity: Activity;
  readonly #converterFor: Hooks["converterFor"];

  constructor(
    tasks: EngineTasks,
    clock: Clock,
    converterFor: Hooks["converterFor"],
    activity: Activity,
  ) {
    this.#activity = activity;
    this.#converterFor = converterFor;
    this.#tasks = tasks;
    this.#clock = clock;
  }

  /** The objects in the endpoint's version. Most already are, and cost nothing. */
  async convert(endpoint: Endpoint, objects: StoredObject[]): Promise<StoredObject[]> {
    const stale = objects.filter((object) => needsConversion(object, endpoint));
    if (stale.length === 0) return objects;
    const converted = new Map<StoredObject, StoredObject>();
    for (const chunk of chunks(stale, ({ json }) => json.length)) {
      const input = {
        kind: kindRef(endpoint),
        objects: await this.#throughWebhook(endpoint, chunk),
      };
      const results = await this.#tasks("convert", input, sizeOf(chunk));
      for (const [index, { json, fields }] of results.entries()) {
        const object = chunk[index] as StoredObject;
        converted.set(object, atRevision({ ...object, fields }, json, object.revision));
      }
    }
    return objects.map((object) => converted.get(object) ?? object);
  }

  /** The objects' texts, converted in one call where a webhook has to do that. */
  async #throughWebhook(endpoint: Endpoint, objects: StoredObject[]): Promise<string[]> {
    const apiVersion = apiVersionOf(endpoint.resource);
    const convert = this.#converterFor(endpoint);
    const foreign = objects.filter((it) => it.apiVersion !== apiVersion).map(({ json }) => json);
    if (!convert || foreign.length === 0) return objects.map(({ json }) => json);
    const converted = await convert(foreign, apiVersion);
    let next = 0;
    return objects.map((it) =>
      it.apiVersion === apiVersion ? it.json : (converted[next++] as string),
    );
  }

  async convertOne(endpoint: Endpoint, object: StoredObject): Promise<StoredObject> {
    if (!needsConversion(object, endpoint)) return object;
    const [converted = object] = await this.#activity.during(() =>
      this.convert(endpoint, [object]),
    );
    return converted;
  }

  // The rest take converted objects, and give JSON text.

  scale(endpoint: Endpoint, { json }: StoredObject): Promise<string> {
    return this.#tasks("scale", { kind: kindRef(endpoint), object: json }, json.length);
  }

  /** The columns and the row of a Scale. */
  scaleTable(scale: string, include: IncludeObject): Promise<string> {
    return this.#tasks("scaleTable", { scale, include, now: this.#clock.now() });
  }

  columns(endpoint: Endpoint): Promise<string> {
    return this.#tasks("columns", kindRef(endpoint));
  }

  rows(endpoint: Endpoint, objects: StoredObject[], include: IncludeObject): Promise<string[]> {
    const texts = objects.map(({ json }) => json);
    const input = { kind: kindRef(endpoint), objects: texts, include, now: this.#clock.now() };
    return this.#tasks("rows", input, sizeOf(objects));
  }

  metadata(objects: StoredObject[]): Promise<string[]> {
    const texts = objects.map(({ json }) => json);
    return this.#tasks("metadata", texts, sizeOf(objects));
  }
}
