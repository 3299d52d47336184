import { apiVersionOf, type Resource } from "@slipway/client";
import type { PublishedResource } from "../kinds/kind.js";
import type { Catalog, Endpoint } from "./catalog.js";
import { QUESTIONS } from "./questions.js";
import { publishedSubresources } from "./subresources.js";

function ofEndpoint({ resource, crd }: Endpoint): PublishedResource {
  const subresources = publishedSubresources(resource);
  // Kubernetes lists them by name, but a custom resource's `status` before its `scale`.
  if (crd) subresources.reverse();
  return { ...resource, isCustom: Boolean(crd), subresources };
}

function ofQuestion(question: Resource): PublishedResource {
  const { kind } = question;
  const names = { singular: kind.toLowerCase(), listKind: "", shortNames: [], categories: [] };
  return { ...question, ...names, verbs: ["create"], isCustom: false, subresources: [] };
}

/** Built-in groups come first, and within a group the preferred version. */
export function publishedVersions(catalog: Catalog): string[] {
  return [...new Set([...catalog.apiVersions(), ...QUESTIONS.map(apiVersionOf)])];
}

/** All that discovery and OpenAPI tell of an API version. */
export function publishedResources(catalog: Catalog, apiVersion: string): PublishedResource[] {
  const questions = QUESTIONS.filter((question) => apiVersionOf(question) === apiVersion);
  return [...catalog.endpointsOf(apiVersion).map(ofEndpoint), ...questions.map(ofQuestion)];
}
