// The errors of an API server. The wording is kube-apiserver's, since people match on it.
import { ApiError, type Resource, type StatusCause, type StatusDetails } from "@slipway/client";
import { qualified } from "./resources.js";

type Named = Pick<Resource, "group" | "plural">;

function about({ group, plural }: Named, name: string): [subject: string, details: StatusDetails] {
  const subject = `${qualified(plural, group)} ${JSON.stringify(name)}`;
  return [subject, { ...(name && { name }), ...(group && { group }), kind: plural }];
}

export function notFound(resource: Named, name: string): ApiError {
  const [subject, details] = about(resource, name);
  return new ApiError({ code: 404, reason: "NotFound", message: `${subject} not found`, details });
}

export function notServed(): ApiError {
  const message = "the server could not find the requested resource";
  return new ApiError({ code: 404, reason: "NotFound", message, details: {} });
}

export function alreadyExists(resource: Named, name: string, prefix = ""): ApiError {
  const [subject, details] = about(resource, name);
  const message = `${prefix}${subject} already exists`;
  return new ApiError({ code: 409, reason: "AlreadyExists", message, details });
}

export function conflict(resource: Named, name: string, why: string): ApiError {
  const [subject, details] = about(resource, name);
  const message = `Operation cannot be fulfilled on ${subject}: ${why}`;
  return new ApiError({ code: 409, reason: "Conflict", message, details });
}

export function forbidden(
  resource: Named,
  name: string,
  why: string,
  causes?: StatusCause[],
): ApiError {
  const [subject, details] = about(resource, name);
  const message = `${name ? subject : qualified(resource.plural, resource.group)} is forbidden: ${why}`;
  return new ApiError({ code: 403, reason: "Forbidden", message, details: { ...details, causes } });
}

export function unauthorized(): ApiError {
  return new ApiError({ code: 401, reason: "Unauthorized", message: "Unauthorized" });
}

export function badRequest(message: string): ApiError {
  return new ApiError({ code: 400, reason: "BadRequest", message });
}

export function methodNotAllowed(
  message = "the server does not allow this method on the requested resource",
): ApiError {
  return new ApiError({ code: 405, reason: "MethodNotAllowed", message, details: {} });
}

/** Kubernetes fails on a version that is no number, where one might expect a 400. */
export function refuseMalformedVersion(version: string | null | undefined): void {
  if (!version || /^\d+$/.test(version)) return;
  const message = `strconv.ParseUint: parsing ${JSON.stringify(version)}: invalid syntax`;
  throw new ApiError({ code: 500, message });
}

export function expired(message: string): ApiError {
  return new ApiError({ code: 410, reason: "Expired", message });
}

export function tooLarge(why: string): ApiError {
  const message = `Request entity too large: ${why}`;
  return new ApiError({ code: 413, reason: "RequestEntityTooLarge", message });
}

export function unsupportedMediaType(accepted: readonly string[]): ApiError {
  const lead = "the body of the request was in an unknown format - accepted media types include";
  const message = `${lead}: ${accepted.join(", ")}`;
  return new ApiError({ code: 415, reason: "UnsupportedMediaType", message });
}

export function tooManyRequests(): ApiError {
  const message = "Too many requests, please try again later.";
  const details = { retryAfterSeconds: 1 };
  return new ApiError({ code: 429, reason: "TooManyRequests", message, details });
}

export function internalError(why: string): ApiError {
  const message = `Internal error occurred: ${why}`;
  const details = { causes: [{ message: why }] };
  return new ApiError({ code: 500, reason: "InternalError", message, details });
}

/** Each cause's message is what follows its field, such as `Required value`. */
export function invalid(
  { group, kind }: Pick<Resource, "group" | "kind">,
  name: string,
  causes: StatusCause[],
): ApiError {
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];
  const list = lines.length === 1 ? lines.join("") : `[${lines.join(", ")}]`;
  return new ApiError({
    code: 422,
    reason: "Invalid",
    message: `${qualified(kind, group)} ${JSON.stringify(name)} is invalid: ${list}`,
    details: { ...(name && { name }), ...(group && { group }), kind, causes },
  });
}

/** The reply to a request that succeeds with no object to show. */
export const SUCCESS = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" };
