import { ApiError } from "../api-error.js";
import type { ObjectName } from "../object.js";
import { apiVersionOf, type Resource } from "../resource.js";

/** The path under which an API version is served, such as `/apis/apps/v1`. */
export function apiPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** With the namespace "", the path is that of all namespaces. */
export function collectionPath(resource: Resource, namespace = ""): string {
  if (resource.parent) throw badRequest(`${resource.plural} is a subresource: name an object`);
  const isScoped = resource.namespaced && namespace !== "";
  const scope = isScoped ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${apiPath(apiVersionOf(resource))}${scope}/${segment("resource", resource.plural)}`;
}

/** The collection of one namespace, for calls that cannot span several. */
export function scopedPath(resource: Resource, namespace: string): string {
  if (resource.namespaced && namespace === "") throw badRequest("a namespace is required");
  return collectionPath(resource, namespace);
}

export function objectPath(resource: Resource, { namespace, name }: ObjectName): string {
  const { parent, plural } = resource;
  if (parent) return `${objectPath(parent, { namespace, name })}/${segment("subresource", plural)}`;
  return `${scopedPath(resource, namespace)}/${segment("name", name)}`;
}

/** An empty name would turn the deletion of one object into that of all of them. */
function segment(what: string, text: string): string {
  if (typeof text !== "string" || /^\.{0,2}$|[/%]/.test(text)) {
    throw badRequest(`invalid ${what} ${JSON.stringify(text)}: it cannot be part of a path`);
  }
  return encodeURIComponent(text);
}

function badRequest(message: string): ApiError {
  return new ApiError({ code: 400, reason: "BadRequest", message });
}
