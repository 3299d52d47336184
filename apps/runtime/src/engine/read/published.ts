import { apiVersionOf, type Resource } from "@slipway/client";
import type { PublishedResource } from "../../kinds/kind.js";
import { QUESTIONS } from "../actions/questions.js";
import type { Catalog, Endpoint } from "../catalog.js";
import { publishedSubresources } from "../subresources.js";

function ofEndpoint({ resource, crd }: Endpoint, hasKubelets: boolean): PublishedResource {
  const subresources = publishedSubresources(resource, hasKubelets);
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

/** All that discovery and OpenAPI tell of an API version. Only discovery has what kubelets serve. */
export function publishedResources(
  catalog: Catalog,
  apiVersion: string,
  hasKubelets = false,
): PublishedResource[] {
  const questions = QUESTIONS.filter((question) => apiVersionOf(question) === apiVersion);
  const served = catalog.endpointsOf(apiVersion).map((it) => ofEndpoint(it, hasKubelets));
  return [...served, ...questions.map(ofQuestion)];
}
