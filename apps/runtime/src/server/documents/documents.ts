import { createHash } from "node:crypto";
import type { Engine } from "../../engine/engine.js";
import { publishedResources, publishedVersions } from "../../engine/read/published.js";
import { type Exchange, JSON_TYPE } from "../request/exchange.js";
import { chooseType, preferredType } from "../request/media-types.js";
import { AGGREGATED_TYPE, aggregatedDiscovery } from "./aggregated-discovery.js";
import { discoveryDocument, openApiIndex, VERSION_INFO } from "./discovery.js";

const DISCOVERY = /^\/+apis?(\/|$)/;
const DISCOVERY_ROOT = /^\/(apis?)\/?$/;
const OPENAPI_V3_DOCUMENT = /^\/openapi\/v3\/apis?\/(.+)$/;
const PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/** What client-go asks for. It is no valid media type, so the reply never names it. */
const OLD_PROTOBUF = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
/** Roughly what the built-in kinds add to OpenAPI v2, which keeps it from delaying small tasks. */
const BUILTIN_BYTES = 1024 * 1024;

function entityTag(content: string): string {
  return `"${createHash("sha256").update(content).digest("hex")}"`;
}

/** Serves what describes the API: discovery and OpenAPI. */
export class Documents {
  readonly #engine: Engine;
  /** By media type: OpenAPI v2 as it was last asked for. */
  readonly #built = new Map<string, { tag: string; body: Promise<Uint8Array> }>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async serve(exchange: Exchange): Promise<void> {
    const { path, request } = exchange;
    if (path === "/openapi/v2") return this.#serveOpenApiV2(exchange);
    const [, root] = DISCOVERY_ROOT.exec(path) ?? [];
    if (root) exchange.response.setHeader("Vary", "Accept");
    if (root && preferredType(request.headers.accept, [AGGREGATED_TYPE])) {
      const body = `${JSON.stringify(aggregatedDiscovery(this.#engine, root === "api"))}\n`;
      if (exchange.needsBody(entityTag(body))) exchange.send(200, body, AGGREGATED_TYPE);
      return;
    }
    const body = await this.#json(path);
    if (body === undefined) exchange.sendPageNotFound();
    else exchange.sendJson(200, body);
  }

  async #json(path: string): Promise<string | undefined> {
    const { catalog } = this.#engine;
    if (DISCOVERY.test(path)) return JSON.stringify(discoveryDocument(this.#engine, path));
    if (path === "/openapi/v3") return JSON.stringify(openApiIndex(catalog));
    const [, apiVersion] = OPENAPI_V3_DOCUMENT.exec(path) ?? [];
    return apiVersion && this.#engine.openApi(apiVersion);
  }

  /** A worker builds it when it is first asked for, and again once a CRD has changed. */
  async #serveOpenApiV2(exchange: Exchange): Promise<void> {
    const { catalog, tasks } = this.#engine;
    const wanted = chooseType(exchange.request.headers.accept, [JSON_TYPE, PROTOBUF, OLD_PROTOBUF]);
    const type = wanted === JSON_TYPE ? JSON_TYPE : PROTOBUF;
    const versions = publishedVersions(catalog);
    const resources = versions.flatMap((version) => publishedResources(catalog, version));
    const endpoints = versions.flatMap((version) => catalog.endpointsOf(version));
    const crds = new Map(endpoints.flatMap(({ crd }) => (crd ? [[crd.hash, crd.bytes]] : [])));
    const tag = entityTag(JSON.stringify([type, resources, ...crds.keys()]));
    exchange.response.setHeader("Vary", "Accept");
    if (!exchange.needsBody(tag)) return;

    let built = this.#built.get(type);
    if (built?.tag !== tag) {
      const input = {
        resources,
        crds: [...crds.values()],
        serverVersion: VERSION_INFO.gitVersion,
        asProtobuf: type === PROTOBUF,
      };
      built = { tag, body: tasks("openApiV2", input, BUILTIN_BYTES) };
      built.body.catch(() => this.#built.delete(type));
      this.#built.set(type, built);
    }
    exchange.send(200, await built.body, type);
  }
}
