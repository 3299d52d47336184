import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { ApiError, type Failure } from "../api-error.js";

/** For replies that are not a Status, such as a proxy's. */
const REASONS: Readonly<Record<number, string>> = {
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  410: "Gone",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
};

export async function readText(response: IncomingMessage): Promise<string> {
  const isCompressed = response.headers["content-encoding"] === "gzip";
  // A failure of either stream reaches the reader through the last.
  const body = isCompressed ? pipeline(response, createGunzip(), () => {}) : response;
  return (await buffer(body)).toString();
}

export async function readFailure(response: IncomingMessage): Promise<ApiError> {
  const { statusCode: code = 500, statusMessage, headers } = response;
  const body = await readText(response);
  const failure = statusIn(body) ?? {
    code,
    reason: REASONS[code],
    message: `the server answered ${code} ${statusMessage}: ${body.slice(0, 200).trim()}`,
  };
  const retryAfter = headers["retry-after"] ?? "";
  const seconds = /^\d+$/.test(retryAfter)
    ? Number(retryAfter)
    : (Date.parse(retryAfter) - Date.now()) / 1000;
  if (seconds > 0) failure.details = { ...failure.details, retryAfterSeconds: seconds };
  if (code === 401) failure.message += ". The cluster refused the kubeconfig's credentials";
  return new ApiError(failure);
}

function statusIn(body: string): Failure | undefined {
  try {
    const { kind, code, message = "", reason, details } = JSON.parse(body);
    return kind === "Status" ? { code, message, reason, details } : undefined;
  } catch {
    return undefined;
  }
}

export function warningsOf(response: IncomingMessage): string[] {
  return (response.headersDistinct.warning ?? []).flatMap((header) => {
    const warnings = Buffer.from(header, "latin1")
      .toString()
      .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
    return [...warnings].map(([, quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
  });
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
