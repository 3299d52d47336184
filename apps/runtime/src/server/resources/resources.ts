import {
  methodNotAllowed,
  notFound,
  notServed,
  refuseMalformedVersion,
  SUCCESS,
} from "../../conventions/api-errors.js";
import type { Endpoint } from "../../engine/catalog.js";
import type { Engine } from "../../engine/engine.js";
import type { Page } from "../../engine/read/list.js";
import { podLog } from "../../engine/read/pod-log.js";
import type { StoredObject } from "../../engine/stored-object.js";
import { findSubresource, subresourceRow } from "../../engine/subresources.js";
import type { EditAction, EditRequest, Subresource } from "../../engine/write/write-request.js";
import { type Exchange, TEXT } from "../request/exchange.js";
import { encodingOf, patchTypeOf, viewOf } from "../request/media-types.js";
import type { Route } from "../request/route.js";
import {
  deleteParametersOf,
  editOptionsOf,
  flag,
  logQueryOf,
  pagingOf,
  selectionOf,
} from "./parameters.js";
import { Renderer } from "./renderer.js";
import { serveWatch } from "./watch-stream.js";

type Call = Readonly<{
  exchange: Exchange;
  engine: Engine;
  endpoint: Endpoint;
  route: Route;
  subresource: Subresource | undefined;
  renderer: Renderer;
}>;

type Verbs = Readonly<Record<string, keyof typeof HANDLERS>>;

const HANDLERS = { get, list, watch, create, update, patch, delete: remove, deletecollection };
const ON_COLLECTION: Verbs = { GET: "list", POST: "create", DELETE: "deletecollection" };
const EDITING: Verbs = { GET: "get", PUT: "update", PATCH: "patch" };
const ON_OBJECT: Verbs = { ...EDITING, DELETE: "delete" };
const ON_SUBRESOURCE: Verbs = { ...EDITING, POST: "create" };

export function isWatch({ request, query }: Exchange, route: Route): boolean {
  if (request.method !== "GET") return false;
  return route.isWatchPath || (route.name === "" && flag(query, "watch") === true);
}

/** Serves any request about stored objects. */
export async function serveResource(
  exchange: Exchange,
  engine: Engine,
  endpoint: Endpoint,
  route: Route,
): Promise<void> {
  const { resource } = endpoint;
  const { request, query } = exchange;
  const subresource = findSubresource(resource, route.subresource, engine.hooks.hasKubelets);
  const spansNamespaces = resource.namespaced && route.namespace === "";
  const isMisplaced = resource.namespaced ? spansNamespaces && route.name : route.namespace;
  const lacksSubresource = route.subresource !== "" && !subresource;
  if (endpoint.crd) {
    if (isMisplaced || (spansNamespaces && request.method !== "GET"))
      return exchange.sendPageNotFound();
    if (lacksSubresource) throw notFound(resource, route.name);
  }
  if (isMisplaced || lacksSubresource) throw notServed();

  let verbs = subresource ? ON_SUBRESOURCE : ON_OBJECT;
  if (route.name === "") verbs = spansNamespaces ? { GET: "list" } : ON_COLLECTION;
  const verb = isWatch(exchange, route) ? "watch" : verbs[request.method ?? ""];
  const allowed = (subresourceRow(subresource) ?? resource).verbs;
  if (!verb || !allowed.includes(verb)) throw methodNotAllowed();

  exchange.verb = verb;
  exchange.resource = resource.storage;
  if (resource.warning) exchange.warn(resource.warning);
  if (subresource === "log") return sendLog(exchange, engine, await engine.get(endpoint, route));
  const renderer = new Renderer(engine.presenter, endpoint, viewOf(request.headers.accept, query));
  return HANDLERS[verb]({ exchange, engine, endpoint, route, subresource, renderer });
}

/** A log that is followed ends too, since no more will come. */
function sendLog(exchange: Exchange, { clock }: Engine, pod: StoredObject): void {
  exchange.send(200, podLog(pod, logQueryOf(exchange.query), clock.now()), TEXT);
}

async function reply(call: Call, code: number, object: StoredObject): Promise<void> {
  const { exchange, subresource, renderer } = call;
  const body = subresource === "scale" ? renderer.scale(object) : renderer.object(object);
  exchange.sendJson(code, await body);
}

async function get(call: Call): Promise<void> {
  refuseMalformedVersion(call.exchange.query.get("resourceVersion"));
  await reply(call, 200, await call.engine.get(call.endpoint, call.route));
}

function readPage({ exchange: { query }, engine, endpoint, route }: Call) {
  return engine.list(endpoint, {
    ...selectionOf(query, route.namespace),
    ...pagingOf(query, false),
  });
}

async function list(call: Call): Promise<void> {
  await sendPage(call, await readPage(call));
}

function sendPage({ exchange, renderer }: Call, page: Page): Promise<void> {
  return exchange.stream(renderer.list(page), { cutsOffStalled: true });
}

function watch({ exchange, engine, endpoint, route, renderer }: Call): Promise<void> {
  const selection = selectionOf(exchange.query, route.namespace);
  const byName = `metadata.name=${route.name.replace(/[\\,=]/g, "\\$&")}`;
  const narrowed = route.name ? { ...selection, fieldSelector: byName } : selection;
  return serveWatch(exchange, engine, endpoint, narrowed, renderer);
}

function create(call: Call): Promise<void> {
  return edit(call, { verb: "create", encoding: encodingOf(call.exchange.contentType) });
}

function update(call: Call): Promise<void> {
  return edit(call, { verb: "replace", encoding: encodingOf(call.exchange.contentType) });
}

function patch(call: Call): Promise<void> {
  const type = patchTypeOf(call.exchange.contentType);
  if (type !== "apply") return edit(call, { verb: "patch", type });
  return edit(call, { verb: "apply", force: flag(call.exchange.query, "force") });
}

async function edit(call: Call, action: EditAction): Promise<void> {
  const { exchange, engine, endpoint, route, subresource } = call;
  const options = editOptionsOf(
    exchange.query,
    action.verb,
    exchange.request.headers["user-agent"],
  );
  const { namespace, name } = route;
  const body = await exchange.readBody();
  // On Node 20, spreading these instead is slow enough to show in a profile.
  const request: EditRequest = Object.assign(
    { namespace, name, subresource, body },
    action,
    options,
  );
  if (subresource && action.verb === "create") {
    await engine.act(endpoint, request, writeOptions(exchange));
    return exchange.sendJson(201, JSON.stringify({ ...SUCCESS, code: 201 }));
  }
  const { object, isCreated } = await engine.write(endpoint, request, writeOptions(exchange));
  await reply(call, isCreated ? 201 : 200, object);
}

function writeOptions({ user, warn }: Exchange) {
  return { user, onWarning: warn };
}

async function readDeletion({ exchange }: Call) {
  const parameters = deleteParametersOf(exchange.query);
  const body = await exchange.readBody();
  const encoding = body.length > 0 ? encodingOf(exchange.contentType) : "json";
  return { verb: "delete", body, encoding, parameters } as const;
}

async function remove(call: Call): Promise<void> {
  const { exchange, engine, endpoint, route } = call;
  const request = { ...(await readDeletion(call)), namespace: route.namespace, name: route.name };
  const { object, repliesWithStatus } = await engine.write(
    endpoint,
    request,
    writeOptions(exchange),
  );
  if (!repliesWithStatus) return reply(call, 200, object);
  const { group, plural } = endpoint.resource;
  const details = { name: object.name, group: group || undefined, kind: plural, uid: object.uid };
  exchange.sendJson(200, JSON.stringify({ ...SUCCESS, details }));
}

async function deletecollection(call: Call): Promise<void> {
  const deletion = await readDeletion(call);
  const page = await readPage(call);
  await call.engine.deleteAll(call.endpoint, page.items, deletion, writeOptions(call.exchange));
  await sendPage(call, page);
}
