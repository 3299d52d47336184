import { backoffMs } from "@slipway/core";
import { ApiError } from "../api-error.js";

const MAX_BACKOFF_MS = 5000;
/** How long a call with no signal keeps trying, unless the server itself says when to come back. */
const PATIENCE_MS = 10_000;
/** How often such a call comes back as it is told. The same as client-go. */
const MAX_INVITED_RETRIES = 10;

const DROPPED = new Set(["ECONNRESET", "EPIPE", "ETIMEDOUT", "ECONNABORTED"]);
const OUT_OF_REACH = new Set(["ECONNREFUSED", "EHOSTUNREACH", "ENETUNREACH", "EAI_AGAIN"]);

/** The webhook's backend is not up yet, as opposed to having said no. */
const WEBHOOK_DOWN = /failed calling webhook|conversion webhook for .* failed/;
const ETCD_BUSY = /etcdserver: (request timed out|leader changed|no leader|too many requests)/;
/** These come with a status that invites a retry, but only the caller can tell what to do. */
const LASTING_CAUSES = ["ResourceVersionTooLarge", "DisruptionBudget"];

type Attempt = Readonly<{
  error: unknown;
  /** Counted from 1. */
  failures: number;
  /** Since the call's first failure. */
  elapsedMs: number;
  /** With a signal, the caller decides when to give up. */
  hasSignal: boolean;
  /** A server that has never answered is more likely a wrong address than a restart. */
  hasEverAnswered: boolean;
  /** Whether a 502, 503 or 504 is worth waiting out. For a broken aggregated API it is not. */
  waitsForBackends: boolean;
}>;

/** How long to wait before trying again, or undefined if that would not help. */
export function retryDelayMs(attempt: Attempt): number | undefined {
  const { error, failures, elapsedMs, hasSignal } = attempt;
  if (!mayPass(attempt)) return undefined;
  const seconds = error instanceof ApiError ? error.failure.details?.retryAfterSeconds : undefined;
  const delayMs = Math.max(backoffMs(failures, MAX_BACKOFF_MS), (seconds ?? 0) * 1000);
  const isPatient =
    seconds === undefined ? elapsedMs + delayMs <= PATIENCE_MS : failures <= MAX_INVITED_RETRIES;
  return hasSignal || isPatient ? delayMs : undefined;
}

function mayPass({ error, hasEverAnswered, waitsForBackends }: Attempt): boolean {
  if (!(error instanceof ApiError)) {
    const { code = "" } = error as NodeJS.ErrnoException;
    return DROPPED.has(code) || (hasEverAnswered && OUT_OF_REACH.has(code));
  }
  const { code, message, details } = error.failure;
  if (error.causes.some(({ reason = "" }) => LASTING_CAUSES.includes(reason))) return false;
  if (code === 429) return true;
  if (code >= 502 && code <= 504) return waitsForBackends;
  const isInvited = details?.retryAfterSeconds !== undefined;
  return code >= 500 && (isInvited || WEBHOOK_DOWN.test(message) || ETCD_BUSY.test(message));
}
