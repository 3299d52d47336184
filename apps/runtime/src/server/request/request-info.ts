import { NO_RESOURCE, type RequestInfo, type User } from "../../conventions/request-info.js";
import { selectedName } from "../../engine/read/selected-name.js";
import { isWatch } from "../resources/resources.js";
import type { Exchange } from "./exchange.js";
import type { Route } from "./route.js";

/** By method: the verb for one object, and that for a collection. */
const VERBS: Readonly<Record<string, readonly [string, string]>> = {
  GET: ["get", "list"],
  HEAD: ["get", "list"],
  POST: ["create", "create"],
  PUT: ["update", "update"],
  PATCH: ["patch", "patch"],
  DELETE: ["delete", "deletecollection"],
};

export function requestInfo(exchange: Exchange, route: Route | undefined, user: User): RequestInfo {
  const { method = "GET" } = exchange.request;
  if (!route?.plural)
    return { ...NO_RESOURCE, user, verb: method.toLowerCase(), path: exchange.path };
  const { group, plural: resource, name } = route;
  const verb = isWatch(exchange, route) ? "watch" : (VERBS[method]?.[name ? 0 : 1] ?? "");
  const selects = name === "" && (verb === "list" || verb === "watch");
  return {
    user,
    verb,
    group,
    resource,
    subresource: route.subresource.split("/", 1)[0] ?? "",
    // A Namespace counts as lying in itself, so a Role there can grant it.
    namespace: group === "" && resource === "namespaces" ? name : route.namespace,
    name: selects ? selectedName(exchange.query.get("fieldSelector")) : name,
  };
}
