import { parseSelector } from "@slipway/bimultimap";
import { ApiError } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import type { Endpoint } from "../catalog.js";
import type { Scope } from "../state/collection.js";
import { type FieldTerm, parseFieldSelector } from "./field-selector.js";

const MAX_SELECTOR_LENGTH = 8192;

/** Which objects a list or a watch is about, as the caller wrote it. */
export type Selection = Readonly<{
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}>;

export type Query = Scope & Readonly<{ endpoint: Endpoint; fields: readonly FieldTerm[] }>;

export function compileQuery(endpoint: Endpoint, selection: Selection): Query {
  const { namespace = "", labelSelector = "", fieldSelector = "" } = selection;
  if (labelSelector.length + fieldSelector.length > MAX_SELECTOR_LENGTH) {
    throw badRequest(`selectors may have at most ${MAX_SELECTOR_LENGTH} characters`);
  }
  const fields = parseFieldSelector(fieldSelector, endpoint);
  try {
    const labels = parseSelector(labelSelector);
    return { endpoint, namespace: endpoint.resource.namespaced ? namespace : "", labels, fields };
  } catch (error) {
    throw badRequest(messageOf(error));
  }
}

/** 0 for an absent version or "0", which both let the server choose. */
export function parseRevision(resourceVersion: string | undefined, current: number): number {
  if (!/^\d*$/.test(resourceVersion ?? "")) {
    throw badRequest(`invalid resource version: ${JSON.stringify(resourceVersion)}`);
  }
  const revision = Number(resourceVersion ?? "");
  if (revision <= current) return revision;
  // Clients take this cause as their cue to list again.
  const cause = { reason: "ResourceVersionTooLarge", message: "Too large resource version" };
  throw new ApiError({
    code: 504,
    reason: "Timeout",
    message: `Timeout: Too large resource version: ${resourceVersion}, current: ${current}`,
    details: { causes: [cause], retryAfterSeconds: 1 },
  });
}
