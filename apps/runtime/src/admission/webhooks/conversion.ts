import { randomUUID } from "node:crypto";
import { ApiError, type KubeObject } from "@slipway/client";
import { isJsonObject, type JsonObject, messageOf } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import type { CrdRef, Endpoint } from "../../engine/catalog.js";
import type { Converter } from "../../engine/hooks.js";
import type { CustomResourceDefinition } from "../../structs/generated/types.js";
import type { Transport } from "./transport.js";

type Webhook = NonNullable<NonNullable<CustomResourceDefinition["spec"]["conversion"]>["webhook"]>;

const TIMEOUT_SECONDS = 30;

const webhooks = new WeakMap<CrdRef, Webhook | undefined>();

function webhookOf(crd: CrdRef): Webhook | undefined {
  if (!webhooks.has(crd)) {
    const text = Buffer.from(crd.bytes.buffer, crd.bytes.byteOffset, crd.bytes.length);
    // A CRD can be a megabyte, and few have a webhook.
    const mayHaveOne = text.includes('"strategy":"Webhook"');
    webhooks.set(
      crd,
      mayHaveOne ? JSON.parse(text.toString()).spec.conversion?.webhook : undefined,
    );
  }
  return webhooks.get(crd);
}

/** A way to call the resource's conversion webhook, or why it is skipped. Undefined if it has none. */
export function conversionOf(
  { crd, resource }: Endpoint,
  transport: Transport,
): Converter | string | undefined {
  const webhook = crd && webhookOf(crd);
  if (!webhook?.clientConfig) return undefined;
  const target = transport.locate(webhook.clientConfig);
  if (typeof target === "string")
    return `the conversion webhook of ${resource.storage} was skipped, so the fields stay the same: ${target}`;
  const version = webhook.conversionReviewVersions?.find((it) => it === "v1" || it === "v1beta1");
  const type = { kind: "ConversionReview", apiVersion: `apiextensions.k8s.io/${version}` };

  return async (texts, desiredAPIVersion) => {
    const objects: KubeObject[] = texts.map((json) => JSON.parse(json));
    const uid = randomUUID();
    try {
      const body = JSON.stringify({ ...type, request: { uid, desiredAPIVersion, objects } });
      const converted = convertedIn(
        await transport.post(target, body, TIMEOUT_SECONDS),
        uid,
        objects.length,
      );
      return objects.map((original, index) =>
        JSON.stringify(checked(converted[index], original, desiredAPIVersion)),
      );
    } catch (error) {
      const subject = `${objects[0]?.apiVersion}, Kind=${resource.kind}`;
      throw new ApiError({
        code: 500,
        message: `conversion webhook for ${subject} failed: ${messageOf(error)}`,
      });
    }
  };
}

function convertedIn({ response, apiVersion }: JsonObject, uid: string, count: number): unknown[] {
  if (!isJsonObject(response)) throw new Error("no response provided");
  if (response.uid !== uid && apiVersion !== "apiextensions.k8s.io/v1beta1")
    throw new Error(`expected response.uid="${uid}"`);
  if (valueAt(response, "result", "status") !== "Success") {
    throw new Error(
      String(valueAt(response, "result", "message") ?? "response.result.status was not 'Success'"),
    );
  }
  const objects = Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
  if (objects.length !== count)
    throw new Error(`returned ${objects.length} objects, expected ${count}`);
  return objects;
}

/** Of the metadata, a webhook may change only labels and annotations. */
function checked(given: unknown, original: KubeObject, apiVersion: string): JsonObject {
  const converted = given as KubeObject;
  const wanted = { ...original, apiVersion };
  for (const path of [
    "apiVersion",
    "kind",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
  ]) {
    const [is, was] = [converted, wanted].map((it) => valueAt(it, ...path.split(".")));
    if (is !== was)
      throw new Error(
        `returned an object whose ${path} is ${JSON.stringify(is)}, not ${JSON.stringify(was)}`,
      );
  }
  const { labels, annotations } = converted.metadata;
  const isText = (value: unknown) => typeof value === "string";
  if (
    ![labels, annotations].every(
      (map) => !map || (isJsonObject(map) && Object.values(map).every(isText)),
    )
  ) {
    throw new Error("returned labels or annotations that are not text");
  }
  return { ...converted, metadata: { ...original.metadata, labels, annotations } } as JsonObject;
}
