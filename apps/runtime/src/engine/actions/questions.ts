import { ApiError, apiVersionOf, type Resource } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import type { RequestInfo } from "../../conventions/request-info.js";
import type { Engine } from "../engine.js";
import type { Body, Encoding } from "../write/write-request.js";

const AUTHENTICATION = "authentication.k8s.io";
const AUTHORIZATION = "authorization.k8s.io";

function review(group: string, kind: string): Resource {
  const namespaced = kind.startsWith("Local");
  return { group, version: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

/** The reviews of tokens and access. Each is answered, and never stored. */
export const QUESTIONS: readonly Resource[] = [
  review(AUTHENTICATION, "SelfSubjectReview"),
  review(AUTHENTICATION, "TokenReview"),
  review(AUTHORIZATION, "LocalSubjectAccessReview"),
  review(AUTHORIZATION, "SelfSubjectAccessReview"),
  review(AUTHORIZATION, "SelfSubjectRulesReview"),
  review(AUTHORIZATION, "SubjectAccessReview"),
];

const TOKEN_REQUEST = { ...review(AUTHENTICATION, "TokenRequest"), namespaced: true };

/** The kind of question that a request asks, if it asks one. */
export function questionOf(info: RequestInfo, version: string): Resource | undefined {
  const { group, resource, subresource, namespace, name } = info;
  if (version !== "v1") return undefined;
  if (group === "" && resource === "serviceaccounts" && subresource === "token") {
    return TOKEN_REQUEST;
  }
  const found = QUESTIONS.find((it) => it.plural === resource && it.group === group);
  return name === "" && found?.namespaced === (namespace !== "") ? found : undefined;
}

export async function ask(
  engine: Engine,
  question: Resource,
  info: RequestInfo,
  input: Readonly<{ body: Body; encoding: Encoding }>,
): Promise<JsonObject> {
  const type = { kind: question.kind, apiVersion: apiVersionOf(question) };
  const result = await engine.tasks("readQuestion", { ...input, ...type }, input.body.length);
  if ("failure" in result) throw new ApiError(result.failure);
  const answer = await engine.hooks.access.answer(question.kind, result.value, info);
  return { ...type, metadata: {}, ...answer };
}
