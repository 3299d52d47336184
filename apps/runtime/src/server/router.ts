import { apiVersionOf } from "@slipway/client";
import { methodNotAllowed, notServed, tooManyRequests } from "../conventions/api-errors.js";
import type { RequestInfo } from "../conventions/request-info.js";
import type { Engine } from "../engine/engine.js";
import { ask, questionOf } from "../engine/questions.js";
import { VERSION_INFO } from "./discovery.js";
import { Documents } from "./documents.js";
import { type Exchange, JSON_TYPE, TEXT } from "./exchange.js";
import { identify } from "./identify.js";
import { chooseType, encodingOf } from "./media-types.js";
import { requestInfo } from "./request-info.js";
import { isWatch, serveResource } from "./resources.js";
import { parseRoute, type Route } from "./route.js";

/** Past these the answer is 429. Watches last long, so they are counted apart. */
const MAX_REQUESTS = 2000;
const MAX_WATCHES = 10_000;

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
  readonly #documents: Documents;
  readonly #metrics: RouterOptions["metrics"];

  constructor({ engine, metrics, maxRequests = MAX_REQUESTS }: RouterOptions) {
    this.#limits = { requests: maxRequests, watches: MAX_WATCHES };
    this.#engine = engine;
    this.#documents = new Documents(engine);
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
    const isFull = this.inFlight[lane] >= this.#limits[lane];
    if (isFull && !(lane === "requests" && exchange.displaceUpload())) throw tooManyRequests();
    this.inFlight[lane]++;
    try {
      if (route?.plural) await this.#serveObjects(exchange, route, info);
      else await this.#serveDocument(exchange);
    } finally {
      this.inFlight[lane]--;
    }
  }

  /** Health and version are all that answers without credentials. */
  #servePublic(exchange: Exchange): boolean {
    const { path } = exchange;
    if (path === "/version" || path === "/version/") {
      exchange.sendJson(200, JSON.stringify(VERSION_INFO));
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
      chooseType(exchange.request.headers.accept, [JSON_TYPE]);
      const input = { encoding: encodingOf(exchange.contentType), body: await exchange.readBody() };
      return exchange.sendJson(201, JSON.stringify(await ask(engine, question, info, input)));
    }
    const endpoint = engine.catalog.find(route);
    if (endpoint) return serveResource(exchange, engine, endpoint, route);
    const apiVersion = apiVersionOf(route);
    if (engine.catalog.endpointsOf(apiVersion).some(({ crd }) => !crd)) throw notServed();
    exchange.sendPageNotFound();
  }

  async #serveDocument(exchange: Exchange): Promise<void> {
    const { path, request } = exchange;
    if (request.method !== "GET") throw methodNotAllowed();
    if (path === "/metrics" && this.#metrics) {
      return exchange.send(200, await this.#metrics(), "text/plain; version=0.0.4; charset=utf-8");
    }
    await this.#documents.serve(exchange);
  }
}
