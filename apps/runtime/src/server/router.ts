import { apiVersionOf } from "@slipway/client";
import { methodNotAllowed, notServed, tooManyRequests } from "../conventions/api-errors.js";
import type { RequestInfo } from "../conventions/request-info.js";
import type { Engine } from "../engine/engine.js";
import { ask, questionOf } from "../engine/questions.js";
import { discoveryDocument, openApiIndex, VERSION_INFO } from "./discovery.js";
import { type Exchange, TEXT } from "./exchange.js";
import { identify } from "./identify.js";
import { encodingOf } from "./media-types.js";
import { requestInfo } from "./request-info.js";
import { isWatch, serveResource } from "./resources.js";
import { parseRoute, type Route } from "./route.js";

/** Past these the answer is 429. Watches last long, so they are counted apart. */
const MAX_REQUESTS = 2000;
const MAX_WATCHES = 10_000;

const OPENAPI_V2 = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
const OPENAPI_V3_DOCUMENT = /^\/openapi\/v3\/apis?\/(.+)$/;

export type RouterOptions = Readonly<{
  engine: Engine;
  maxRequests?: number;
  /** The text of `/metrics`, which is not served without this. */
  metrics?: () => Promise<string>;
}>;

/** Decides who may ask, and which handler answers. */
export class Router {
  readonly inFlight = { requests: 0, watches: 0 };
  readonly #limits: Router["inFlight"];
  readonly #engine: Engine;
  readonly #metrics: RouterOptions["metrics"];

  constructor({ engine, metrics, maxRequests = MAX_REQUESTS }: RouterOptions) {
    this.#limits = { requests: maxRequests, watches: MAX_WATCHES };
    this.#engine = engine;
    this.#metrics = metrics;
  }

  async serve(exchange: Exchange): Promise<void> {
    if (this.#servePublic(exchange)) return;
    const { access } = this.#engine.hooks;
    exchange.user = await identify(exchange.request, access);
    const route = parseRoute(exchange.path);
    const info = requestInfo(exchange, route, exchange.user);
    access.authorize(info);
    const lane = route && isWatch(exchange, route) ? "watches" : "requests";
    if (this.inFlight[lane] >= this.#limits[lane]) throw tooManyRequests();
    this.inFlight[lane]++;
    try {
      if (route?.plural) await this.#serveObjects(exchange, route, info);
      else await this.#serveDocument(exchange, route !== undefined);
    } finally {
      this.inFlight[lane]--;
    }
  }

  /** Health and version are all that answers without credentials. */
  #servePublic(exchange: Exchange): boolean {
    const { path } = exchange;
    if (path === "/version" || path === "/version/") {
      exchange.send(200, JSON.stringify(VERSION_INFO));
    } else if (path === "/readyz" && this.#engine.state.failure) {
      exchange.send(500, "writes are refused", TEXT);
    } else if (path === "/readyz" || path === "/livez" || path === "/healthz") {
      exchange.send(200, "ok", TEXT);
    } else {
      return false;
    }
    return true;
  }

  async #serveObjects(exchange: Exchange, route: Route, info: RequestInfo): Promise<void> {
    const engine = this.#engine;
    const question = questionOf(info, route.version);
    if (question) {
      if (info.verb !== "create") throw methodNotAllowed();
      const input = { encoding: encodingOf(exchange.contentType), body: await exchange.readBody() };
      return exchange.send(201, JSON.stringify(await ask(engine, question, info, input)));
    }
    const endpoint = engine.catalog.find(route);
    if (endpoint) return serveResource(exchange, engine, endpoint, route);
    const apiVersion = apiVersionOf(route);
    if (engine.catalog.endpointsOf(apiVersion).some(({ crd }) => !crd)) throw notServed();
    exchange.sendPageNotFound();
  }

  async #serveDocument(exchange: Exchange, isDiscovery: boolean): Promise<void> {
    const { path, request } = exchange;
    if (request.method !== "GET") throw methodNotAllowed();
    // kubectl needs an answer here, and takes an empty one to mean that v3 knows everything.
    if (path === "/openapi/v2") return exchange.send(200, "", OPENAPI_V2);
    if (path === "/metrics" && this.#metrics) {
      return exchange.send(200, await this.#metrics(), "text/plain; version=0.0.4; charset=utf-8");
    }
    const body = await this.#document(path, isDiscovery);
    if (body === undefined) exchange.sendPageNotFound();
    else exchange.send(200, body);
  }

  async #document(path: string, isDiscovery: boolean): Promise<string | undefined> {
    const { catalog } = this.#engine;
    if (isDiscovery) return JSON.stringify(discoveryDocument(catalog, path));
    if (path === "/openapi/v3") return JSON.stringify(openApiIndex(catalog));
    const [, apiVersion] = OPENAPI_V3_DOCUMENT.exec(path) ?? [];
    return apiVersion && this.#engine.openApi(apiVersion);
  }
}
