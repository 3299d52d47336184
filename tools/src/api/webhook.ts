// A webhook on loopback for scenarios to register. What it answers is part of the scenario.
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { issueCertificate } from "@slipway/controller/x509";
import type { JsonObject, JsonValue } from "@slipway/core";

type Review = Readonly<{ request: JsonObject }>;

export type Webhook = Readonly<{
  clientConfig: Readonly<{ url: string; caBundle: string }>;
  /** The requests since the last call. */
  take(): JsonValue[];
  close(): void;
}>;

const base64 = (text: string) => Buffer.from(text).toString("base64");
const LOOPBACK = "127.0.0.1";
const DAY_MS = 86_400_000;

/** A conversion changes only the `apiVersion`. A `patch` is given as JSON, and sent encoded. */
function responseTo(request: JsonObject, { patch, ...given }: JsonObject): JsonObject {
  const { uid = "", objects, desiredAPIVersion: apiVersion = "" } = request;
  const convertedObjects = (objects as JsonObject[] | undefined)?.map((it) => ({
    ...it,
    apiVersion,
  }));
  return {
    uid,
    ...(convertedObjects && { convertedObjects, result: { status: "Success" } }),
    ...(patch ? { patchType: "JSONPatch", patch: base64(JSON.stringify(patch)) } : {}),
    ...given,
  };
}

/** `answer` is the response of each review, or text to send in place of the whole review. */
export async function startWebhook(answer: JsonObject | string): Promise<Webhook> {
  const validity = { from: Date.now() - DAY_MS, to: Date.now() + DAY_MS };
  const identity = { commonName: "webhook", hosts: [LOOPBACK], isAuthority: true };
  const { key, cert } = issueCertificate({ ...identity, validity });
  const received: JsonValue[] = [];
  const server = createServer({ key, cert }, async (incoming, outgoing) => {
    const { request, ...type } = (await json(incoming)) as Review;
    // Each server has an admin of its own.
    const { userInfo, ...rest } = request;
    received.push(rest);
    outgoing.setHeader("content-type", "application/json");
    if (typeof answer === "string") outgoing.end(answer);
    else outgoing.end(JSON.stringify({ ...type, response: responseTo(request, answer) }));
  });
  await once(server.listen(0, LOOPBACK), "listening");
  const url = `https://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
  return {
    clientConfig: { url, caBundle: base64(cert) },
    take: () => received.splice(0),
    close: () => server.close().closeAllConnections(),
  };
}
