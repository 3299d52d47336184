import { ApiError, type StatusDetails } from "@slipway/client";
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";

export type Reply = Readonly<{ warnings: string[]; patch: JsonValue[]; denial?: ApiError }>;

type Sent = Readonly<{ name: string; apiVersion: string; uid: string; mayPatch: boolean }>;

const text = (value: JsonValue | undefined): string => (typeof value === "string" ? value : "");

/** Throws if the reply is malformed, which the webhook's `failurePolicy` then judges. */
export function readReview(review: JsonObject, { name, apiVersion, uid, mayPatch }: Sent): Reply {
  const { response } = review;
  if (!isJsonObject(response)) throw new Error("webhook response was absent");
  const { allowed = false, patch, patchType, status, warnings } = response;
  if (typeof allowed !== "boolean") throw new Error("response.allowed is not a boolean");
  // Version v1beta1 asks for none of this.
  if (apiVersion.endsWith("/v1")) {
    if (response.uid !== uid)
      throw new Error(`expected response.uid="${uid}", got "${text(response.uid)}"`);
    if (review.apiVersion !== apiVersion || review.kind !== "AdmissionReview") {
      throw new Error(
        `expected webhook response of ${apiVersion}, Kind=AdmissionReview, got ${text(review.apiVersion) || "/"}, Kind=${text(review.kind)}`,
      );
    }
    if (!mayPatch && (patch || patchType))
      throw new Error(
        `validating webhook may not return response.${patch ? "patch" : "patchType"}`,
      );
    if (patch && !patchType)
      throw new Error("webhook returned response.patch but not response.patchType");
    if (patchType && !patch)
      throw new Error("webhook returned response.patchType but not response.patch");
    if (patch && patchType !== "JSONPatch")
      throw new Error(`unsupported patch type "${text(patchType)}"`);
  }
  const said = Array.isArray(warnings) ? warnings.map(text).filter(Boolean) : [];
  if (!allowed)
    return {
      warnings: said,
      patch: [],
      denial: denialOf(name, isJsonObject(status) ? status : {}),
    };
  const operations =
    patch && mayPatch ? (JSON.parse(Buffer.from(text(patch), "base64").toString()) ?? []) : [];
  if (!Array.isArray(operations)) throw new Error("response.patch is not a list of operations");
  return { warnings: said, patch: operations };
}

function denialOf(name: string, { code, message, reason, details }: JsonObject): ApiError {
  const why = text(message) || text(reason);
  const isRefusal = typeof code === "number" && Number.isInteger(code) && code >= 400 && code < 600;
  const { retryAfterSeconds, ...rest } = isJsonObject(details) ? details : {};
  return new ApiError({
    code: isRefusal ? code : 400,
    message: `admission webhook "${name}" denied the request${why ? `: ${why}` : " without explanation"}`,
    reason: text(reason) || undefined,
    details: isJsonObject(details)
      ? ({
          ...rest,
          ...(Number.isInteger(retryAfterSeconds) && { retryAfterSeconds }),
        } as StatusDetails)
      : undefined,
  });
}
