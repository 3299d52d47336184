import type { IncomingMessage, RequestListener } from "node:http";
import type { Cluster } from "@slipway/client";
import { isJsonObject, messageOf } from "@slipway/core";
import type { Installation } from "../installation.js";
import type { Converter } from "../kinds/definition.js";
import { type Logger, withFields } from "../log.js";
import type { Metrics } from "../run/metrics.js";
import { answerAdmission, convert, mutate, type Surroundings, validate } from "./reviews.js";

/** A conversion brings a whole list at once. An admission has two objects of at most 3 MiB. */
const MAX_BYTES = { ConversionReview: 256 * 2 ** 20, AdmissionReview: 7 * 2 ** 20 };

type Route = Readonly<{
  kind: keyof typeof MAX_BYTES;
  answer: (request: never, surroundings: Surroundings) => Promise<object>;
}>;

type Reply = readonly [code: number, body: object];

export type HandlerOptions = Readonly<{
  installation: Installation;
  cluster: Cluster;
  log: Logger;
  observers: Metrics | undefined;
}>;

function routesOf({ mutating, validating, converting }: Installation): Map<string, Route> {
  const routes = new Map<string, Route>();
  for (const [hooks, judgeFor] of [
    [mutating, mutate],
    [validating, validate],
  ] as const) {
    for (const hook of hooks) {
      const answer: Route["answer"] = (request, around) =>
        answerAdmission(judgeFor(hook), request, around);
      routes.set(hook.path, { kind: "AdmissionReview", answer });
    }
  }
  for (const { path, convert: converter } of converting) {
    const answer: Route["answer"] = (request, { log }) =>
      convert(converter as Converter, request, log);
    routes.set(path, { kind: "ConversionReview", answer });
  }
  return routes;
}

export function webhookHandler({
  installation,
  cluster,
  log,
  observers,
}: HandlerOptions): RequestListener {
  const routes = routesOf(installation);
  return async (request, response) => {
    // A `url` may have a path of its own in front.
    const path = /\/[^/]+\/[^/]+$/.exec(request.url?.split("?")[0] ?? "")?.[0] ?? "";
    const route = routes.get(path);
    const finish = route && observers?.webhookCalled(path);
    const waiting = new AbortController();
    response.on("close", () => waiting.abort());
    const surroundings = {
      cluster,
      signal: waiting.signal,
      log: withFields(log, { webhook: path }),
    };
    const [code, body] = await reply(request, route, surroundings).catch(
      (error): Reply => [400, { message: `This is not a review: ${messageOf(error)}` }],
    );
    // A body that was refused unread must not be taken for the next request.
    const headers = {
      "content-type": "application/json",
      ...(code !== 200 && { connection: "close" }),
    };
    response.writeHead(code, headers).end(JSON.stringify(body));
    finish?.(code);
  };
}

async function reply(
  request: IncomingMessage,
  route: Route | undefined,
  around: Surroundings,
): Promise<Reply> {
  if (!route) return [404, { message: "No webhook has this path." }];
  if (request.method !== "POST") return [405, { message: "A review must be sent with POST." }];
  const body = await readBody(request, MAX_BYTES[route.kind]);
  if (body === undefined) return [413, { message: "The review is too large." }];
  const { apiVersion, kind, request: asked } = JSON.parse(body);
  if (kind !== route.kind || !isJsonObject(asked)) {
    return [400, { message: `Expected the kind ${route.kind}, with a request.` }];
  }
  const answer = await route.answer(asked as never, around);
  return [200, { apiVersion, kind, response: { uid: asked.uid, ...answer } }];
}

async function readBody(request: IncomingMessage, limit: number): Promise<string | undefined> {
  if (Number(request.headers["content-length"]) > limit) return undefined;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
