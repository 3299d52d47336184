// The worker's part in calling a webhook.

import { ApiError, type Failure, type KubeObject } from "@slipway/client";
import { isJsonObject, type JsonValue, jsonEqual, messageOf } from "@slipway/core";
import { badRequest, internalError } from "../../conventions/api-errors.js";
import { valueAt } from "../../conventions/value-at.js";
import { checkLimits } from "../../engine/body/check-limits.js";
import { subresourceRow } from "../../engine/subresources.js";
import { resolveKind } from "../../engine/worker/kind-cache.js";
import { jsonPatch } from "../../engine/worker/patch/json-patch.js";
import { withReplicas } from "../../engine/worker/views.js";
import { decodeBuiltin } from "../../kinds/builtin-kind.js";
import type { MutatingWebhook } from "../../structs/generated/types.js";
import { type Attributes, type Facts, forbiddenWrite, type Version } from "../attributes.js";
import { matchesSelectors } from "../matching.js";
import type { Seen } from "../tasks.js";
import { convert, namespaceOf, requestOf, viewIn } from "../view.js";

export type CallInput = Readonly<{
  facts: Facts;
  seen: Seen;
  webhook: MutatingWebhook;
  version: Version;
}>;

function attributesOf({ facts, seen: { object, old, options } }: CallInput): Attributes {
  return { ...facts, object: object && JSON.parse(object), old: old && JSON.parse(old), options };
}

/** The `request` of the review to send. There is none if selectors or conditions rule the webhook out. */
export async function prepareCall(
  input: CallInput & { uid: string },
): Promise<{ request?: string; failure?: Failure }> {
  const { facts, webhook, version, uid } = input;
  const attributes = attributesOf(input);
  if (!matchesSelectors(webhook, attributes, namespaceOf(facts)?.metadata.labels)) return {};
  const view = await viewIn(version, attributes);
  if (webhook.matchConditions) {
    const { bindingsFor, compileConditions, testConditions } = await import(
      "../policies/expressions.js"
    );
    const result = testConditions(
      compileConditions(webhook.matchConditions),
      bindingsFor(view, version),
    );
    if (typeof result === "string" && webhook.failurePolicy !== "Ignore")
      return { failure: forbiddenWrite(attributes, result).failure };
    if (result !== true) return {};
  }
  const objects = { object: view.object ?? null, oldObject: view.old ?? null };
  return { request: JSON.stringify({ uid, ...requestOf(view, version), ...objects }) };
}

/** The patched object, defaulted again. There is none if the patch changes nothing. */
export async function applyPatch(
  input: CallInput & { patch: JsonValue; resultIn: Version },
): Promise<{ object?: string; failure?: Failure }> {
  const { facts, webhook, version, patch, resultIn } = input;
  const attributes = attributesOf(input);
  try {
    const { object: shown } = await viewIn(version, attributes);
    if (!shown || !attributes.object) {
      throw new Error(
        `admission webhook "${webhook.name}" attempted to modify the object, which is not supported for this operation`,
      );
    }
    const patched = jsonPatch(shown, patch);
    if (!isJsonObject(patched)) throw new Error("the patched document is not an object");
    checkLimits(patched, 0, false);
    if (jsonEqual(patched, shown)) return {};
    if (facts.subresource === "scale")
      return { object: JSON.stringify(await rescaled(attributes.object, patched, facts)) };
    if (subresourceRow(facts.subresource)?.type)
      return {
        object: JSON.stringify(decodeBuiltin(shown.apiVersion, shown.kind, patched).object),
      };

    const kind = await resolveKind(version);
    const { object } = kind.decode(patched);
    kind.applyDefaults(object);
    if (facts.namespace === "") delete object.metadata.namespace;
    else object.metadata.namespace ||= facts.namespace;
    if ((object.metadata.namespace ?? "") !== facts.namespace) {
      return {
        failure: badRequest(
          "the namespace of the provided object does not match the namespace sent on the request",
        ).failure,
      };
    }
    return { object: JSON.stringify(await convert(object, version, resultIn)) };
  } catch (error) {
    const why = error instanceof ApiError ? error.failure.message : messageOf(error);
    return { failure: internalError(why).failure };
  }
}

async function rescaled(
  object: KubeObject,
  scale: JsonValue,
  { versions }: Facts,
): Promise<KubeObject> {
  const kind = await resolveKind(versions[0]);
  const replicas = valueAt(scale, "spec", "replicas") ?? 0;
  return kind.decode(withReplicas(kind, object, replicas)).object;
}
