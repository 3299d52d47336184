import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ApiError, type Failure } from "../api-error.js";
import { retryAfterSecondsOf } from "./headers.js";

/** For replies that give no reason, such as a proxy's. */
const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  410: "Gone",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
};

export function readText(response: IncomingMessage): Promise<string> {
  const isCompressed = response.headers["content-encoding"] === "gzip";
  // A failure of either stream reaches the reader through the last.
  const body: Readable = isCompressed ? pipeline(response, createGunzip(), () => {}) : response;
  // `buffer` of node:stream/consumers goes by way of a Blob, which is slow for small replies.
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
    body.on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

export async function readFailure(response: IncomingMessage): Promise<ApiError> {
  const { statusCode: code = 500, statusMessage } = response;
  const body = await readText(response);
  const status = statusIn(body);
  const quoted = status ? "" : body.slice(0, 200).trim();
  const plain = `the server answered ${code} ${statusMessage}${quoted && `: ${quoted}`}`;
  const failure: Failure = {
    code,
    reason: status?.reason || REASONS[code],
    message: status?.message || plain,
    details: status?.details,
  };
  const retryAfterSeconds = retryAfterSecondsOf(response);
  if (retryAfterSeconds !== undefined) failure.details = { ...failure.details, retryAfterSeconds };
  if (code === 401) failure.message += ". The cluster refused the kubeconfig's credentials";
  return new ApiError(failure);
}

function statusIn(body: string): Partial<Failure> | undefined {
  try {
    const status = JSON.parse(body);
    return status.kind === "Status" ? status : undefined;
  } catch {
    return undefined;
  }
}

/** A last line that the connection cut short is left out. */
export async function* readLines(response: IncomingMessage): AsyncGenerator<string> {
  let unfinished = "";
  for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim() !== "");
  }
}
