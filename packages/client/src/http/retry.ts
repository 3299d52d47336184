import { backoffMs } from "@slipway/core";
import { ApiError } from "../api-error.js";

const MAX_BACKOFF_MS = 5000;

const DROPPED = new Set(["ECONNRESET", "EPIPE", "ETIMEDOUT", "ECONNABORTED"]);
const OUT_OF_REACH = new Set(["ECONNREFUSED", "EHOSTUNREACH", "ENETUNREACH", "EAI_AGAIN"]);

/** The webhook's backend is not up yet, as opposed to having said no. */
const WEBHOOK_DOWN = /failed calling webhook|conversion webhook for .* failed/;
const ETCD_BUSY = /etcdserver: (request timed out|leader changed|no leader|too many requests)/;

export type Attempt = Readonly<{
  error: unknown;
  /** Counted from 1. */
  failures: number;
  /** A server that has never answered is more likely a wrong address than a restart. */
  hasEverAnswered: boolean;
  /** Whether a 502, 503 or 504 is worth waiting out. For a broken aggregated API it is not. */
  waitsForBackends: boolean;
}>;

/** How long to wait before trying again, or undefined if that would not help. */
export function retryDelayMs(attempt: Attempt): number | undefined {
  const { error, failures, hasEverAnswered, waitsForBackends } = attempt;
  const backoff = backoffMs(failures, MAX_BACKOFF_MS);
  if (!(error instanceof ApiError)) {
    const { code = "" } = error as NodeJS.ErrnoException;
    return DROPPED.has(code) || (hasEverAnswered && OUT_OF_REACH.has(code)) ? backoff : undefined;
  }
  const { code, message, details } = error.failure;
  if (error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge")) return undefined;
  const isPassing =
    code === 429 ||
    (code > 501 && waitsForBackends) ||
    (code === 500 && (WEBHOOK_DOWN.test(message) || ETCD_BUSY.test(message))) ||
    (code === 500 && details?.retryAfterSeconds !== undefined);
  return isPassing ? Math.max(backoff, (details?.retryAfterSeconds ?? 0) * 1000) : undefined;
}
