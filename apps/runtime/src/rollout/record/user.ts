import type { CallOptions, Cluster, Resource } from "@slipway/client";
import { textAt } from "../objects/fields.js";

const SELF_REVIEWS: Resource = {
  group: "authentication.k8s.io",
  version: "v1",
  kind: "SelfSubjectReview",
  plural: "selfsubjectreviews",
  namespaced: false,
};

/** Who the target takes us for. If it does not say, whoever is logged in here. */
export async function userOf(cluster: Cluster, calls: CallOptions): Promise<string> {
  const review = await cluster.create(SELF_REVIEWS, { metadata: {} }, calls).catch(() => undefined);
  return textAt(review, "status", "userInfo", "username") || process.env.USER || "unknown";
}
