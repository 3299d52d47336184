import { ApiError, apiVersionOf, type Resource } from "@slipway/client";
import { isJsonObject, type JsonObject } from "@slipway/core";
import { methodNotAllowed } from "../conventions/api-errors.js";
import type { Engine } from "../engine/engine.js";
import type { Exchange } from "./exchange.js";
import { encodingOf } from "./media-types.js";

/** A kind that is a question: it is answered, not stored. */
export type Review = Resource & Readonly<{ status: JsonObject }>;

const ALLOWED = { allowed: true, reason: "Slipway does not enforce RBAC" };
const ADMIN = { username: "admin", groups: ["system:masters", "system:authenticated"] };
const ALL_RULES = {
  resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"] }],
  nonResourceRules: [{ verbs: ["*"], nonResourceURLs: ["*"] }],
  incomplete: false,
};

function review(group: string, kind: string, status: JsonObject): Review {
  const namespaced = kind.startsWith("Local");
  return { group, version: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced, status };
}

/** The server has one user, who may do anything. */
export const REVIEWS: readonly Review[] = [
  review("authentication.k8s.io", "SelfSubjectReview", { userInfo: ADMIN }),
  review("authorization.k8s.io", "LocalSubjectAccessReview", ALLOWED),
  review("authorization.k8s.io", "SelfSubjectAccessReview", ALLOWED),
  review("authorization.k8s.io", "SelfSubjectRulesReview", ALL_RULES),
  review("authorization.k8s.io", "SubjectAccessReview", ALLOWED),
];

export async function serveReview(
  exchange: Exchange,
  engine: Engine,
  review: Review,
): Promise<void> {
  if (exchange.request.method !== "POST") throw methodNotAllowed();
  const input = { encoding: encodingOf(exchange.contentType), body: await exchange.readBody() };
  const result = await engine.tasks("readBody", input, input.body.length);
  if ("failure" in result) throw new ApiError(result.failure);
  const { kind, status } = review;
  const spec = isJsonObject(result.value.spec) ? result.value.spec : undefined;
  const answer = { kind, apiVersion: apiVersionOf(review), metadata: {}, spec, status };
  exchange.send(201, JSON.stringify(answer));
}
