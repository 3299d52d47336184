import { apiVersionOf } from "@slipway/client";
import type { Endpoint } from "../../engine/catalog.js";
import { chunks } from "../../engine/read/chunks.js";
import type { Page } from "../../engine/read/list.js";
import type { Presenter } from "../../engine/read/presenter.js";
import type { Bookmark, EngineEvent, ObjectEvent } from "../../engine/read/watch.js";
import { type StoredObject, withoutType } from "../../engine/stored-object.js";
import type { View } from "../request/media-types.js";

/** An object's JSON text, open at its end, so that text which is already JSON can follow. */
function opening(fields: object): string {
  return `${JSON.stringify(fields).slice(0, -1)},`;
}

/** Writes one reply's objects in the view that it asked for, by joining their stored text. */
export class Renderer {
  readonly #presenter: Presenter;
  readonly #endpoint: Endpoint;
  readonly #view: View;
  /** In a watch, only the first Table has columns. */
  #hasSentColumns = false;

  constructor(presenter: Presenter, endpoint: Endpoint, view: View) {
    this.#presenter = presenter;
    this.#endpoint = endpoint;
    this.#view = view;
  }

  async object(object: StoredObject): Promise<string> {
    const [json = ""] = await this.#objects([object]);
    return json;
  }

  async scale(object: StoredObject): Promise<string> {
    const view = this.#view;
    const json = await this.#presenter.scale(this.#endpoint, object);
    if (view.as !== "Table") return json;
    const metadata = { resourceVersion: `${object.revision}` };
    const head = opening({ kind: "Table", apiVersion: view.apiVersion, metadata });
    return head + (await this.#presenter.scaleTable(json, view.include)).slice(1);
  }

  async *list({ items, revision, continue: token, remaining }: Page): AsyncGenerator<string> {
    const { resource, crd } = this.#endpoint;
    const view = this.#view;
    const metadata = {
      resourceVersion: `${revision}`,
      continue: token,
      remainingItemCount: remaining,
    };
    if (view.as === "Table") {
      yield await this.#tableOpening(view.apiVersion, metadata);
    } else if (view.as === "Metadata") {
      const kind = "PartialObjectMetadataList";
      yield `${opening({ kind, apiVersion: "meta.k8s.io/v1", metadata })}"items":[`;
    } else {
      // Kubernetes keeps an empty `continue` in the lists of custom resources.
      if (crd) metadata.continue ??= "";
      const type = { kind: resource.listKind, apiVersion: apiVersionOf(resource) };
      yield `${opening({ ...type, metadata })}"items":[`;
    }
    let separator = "";
    for (const chunk of chunks(items, ({ json }) => json.length)) {
      const texts = await this.#items(chunk);
      yield separator + (view.as === "Object" && !crd ? texts.map(withoutType) : texts).join(",");
      separator = ",";
    }
    yield "]}\n";
  }

  /** One line for each event. */
  async events(events: readonly EngineEvent[]): Promise<string> {
    const changes = events.filter((event): event is ObjectEvent => event.type !== "BOOKMARK");
    const objects = (await this.#objects(changes.map(({ object }) => object))).values();
    const lines = events.map((event) => {
      const object = event.type === "BOOKMARK" ? this.#bookmark(event) : objects.next().value;
      return `{"type":"${event.type}","object":${object}}\n`;
    });
    return lines.join("");
  }

  async #objects(objects: StoredObject[]): Promise<string[]> {
    const view = this.#view;
    const items = await this.#items(objects);
    if (view.as !== "Table") return items;
    const tables: string[] = [];
    for (const [index, { revision }] of objects.entries()) {
      const head = await this.#tableOpening(view.apiVersion, { resourceVersion: `${revision}` });
      tables.push(`${head}${items[index]}]}`);
    }
    return tables;
  }

  #items(objects: StoredObject[]): string[] | Promise<string[]> {
    const view = this.#view;
    if (view.as === "Table") return this.#presenter.rows(this.#endpoint, objects, view.include);
    if (view.as === "Metadata") return this.#presenter.metadata(objects);
    return objects.map(({ json }) => json);
  }

  async #tableOpening(apiVersion: string, metadata: object): Promise<string> {
    const columns = this.#hasSentColumns ? "null" : await this.#presenter.columns(this.#endpoint);
    this.#hasSentColumns = true;
    const head = opening({ kind: "Table", apiVersion, metadata });
    return `${head}"columnDefinitions":${columns},"rows":[`;
  }

  #bookmark({ revision, endsInitialEvents }: Bookmark): string {
    const { resource } = this.#endpoint;
    const view = this.#view;
    const annotations = endsInitialEvents ? { "k8s.io/initial-events-end": "true" } : undefined;
    const metadata = { resourceVersion: `${revision}`, annotations };
    if (view.as === "Table") {
      return JSON.stringify({ kind: "Table", apiVersion: view.apiVersion, metadata, rows: [] });
    }
    const type =
      view.as === "Metadata"
        ? { kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1" }
        : { kind: resource.kind, apiVersion: apiVersionOf(resource) };
    return JSON.stringify({ ...type, metadata });
  }
}
