import { apiVersionOf } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import {
  forbidden,
  methodNotAllowed,
  notServed,
  tooManyRequests,
} from "../conventions/api-errors.js";
import { MASTERS, type RequestInfo } from "../conventions/request-info.js";
import { ask, questionOf } from "../engine/actions/questions.js";
import { parseBody } from "../engine/body/body.js";
import type { Engine } from "../engine/engine.js";
import type { Interceptor } from "../engine/interceptor.js";
import { VERSION_INFO } from "./documents/discovery.js";
import { Documents } from "./documents/documents.js";
import { intercept } from "./intercept.js";
import { type Exchange, JSON_TYPE, TEXT } from "./request/exchange.js";
import { identify } from "./request/identify.js";
import { chooseType, encodingOf } from "./request/media-types.js";
import { requestInfo } from "./request/request-info.js";
import { parseRoute, type Route } from "./request/route.js";
import { isWatch, serveResource } from "./resources/resources.js";

/** Past these the answer is 429. Watches last long, so they are counted apart. */
const MAX_REQUESTS = 2000;
const MAX_WATCHES = 10_000;
const ADMIN_PREFIX = "/slipway/";

export type RouterOptions = Readonly<{
  engine: Engine;
  maxRequests?: number;
  maxWatches?: number;
  /** The text of `/metrics`, which is not served without this. */
  metrics?: () => Promise<string>;
  interceptor?: Interceptor;
  /** Hears of each request once its user is known, before it is authorised. */
  onIdentified?: (exchange: Exchange, info: RequestInfo) => void;
  /** Answers under `/slipway/`, which is not served without this. */
  admin?: AdminHandler;
}>;

/** Gives the JSON for a request of the admin's. `path` is what follows `/slipway/`. */
export type AdminHandler = (method: string, path: string, body: JsonValue | undefined) => object;

/** Decides who may ask, and which handler answers. */
export class Router {
  readonly inFlight = { requests: 0, watches: 0 };
  readonly #limits: Router["inFlight"];
  readonly #engine: Engine;
  readonly #documents: Documents;
  readonly #options: RouterOptions;

  constructor(options: RouterOptions) {
    const { engine, maxRequests = MAX_REQUESTS, maxWatches = MAX_WATCHES } = options;
    this.#limits = { requests: maxRequests, watches: maxWatches };
    this.#engine = engine;
    this.#documents = new Documents(engine);
    this.#options = options;
  }

  async serve(exchange: Exchange): Promise<void> {
    if (this.#servePublic(exchange)) return;
    const { access } = this.#engine.hooks;
    exchange.user = await identify(exchange.request, access);
    const route = parseRoute(exchange.path);
    const info = requestInfo(exchange, route, exchange.user);
    const { interceptor, admin, onIdentified } = this.#options;
    onIdentified?.(exchange, info);
    if (admin && exchange.path.startsWith(ADMIN_PREFIX)) return serveAdmin(exchange, info, admin);
    const authorize = () => access.authorize(info);
    const serve = () => this.#serveInLane(exchange, route, info);
    if (interceptor && route?.plural)
      return intercept(exchange, info, { interceptor, authorize, serve });
    authorize();
    return serve();
  }

  async #serveInLane(
    exchange: Exchange,
    route: Route | undefined,
    info: RequestInfo,
  ): Promise<void> {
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
    const { metrics } = this.#options;
    if (path === "/metrics" && metrics) {
      return exchange.send(200, await metrics(), "text/plain; version=0.0.4; charset=utf-8");
    }
    await this.#documents.serve(exchange);
  }
}

/** No role can grant this: a fault befalls every user. */
async function serveAdmin(exchange: Exchange, { user }: RequestInfo, admin: AdminHandler) {
  const { path, request } = exchange;
  if (!user.groups.includes(MASTERS)) {
    throw forbidden(
      { group: "", plural: "slipway" },
      "",
      `only members of ${MASTERS} may use ${path}`,
    );
  }
  const { method = "GET" } = request;
  const body = method === "POST" ? await parseBody(await exchange.readBody(), "json") : undefined;
  const reply = admin(method, path.slice(ADMIN_PREFIX.length), body?.value);
  exchange.sendJson(method === "POST" ? 201 : 200, JSON.stringify(reply));
}
