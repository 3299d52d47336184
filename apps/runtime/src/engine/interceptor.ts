import { ApiError } from "@slipway/client";
import type { RequestInfo } from "../conventions/request-info.js";
import type { Watch } from "./read/watch.js";

/** What becomes of a request that is served. */
export type Fate = "answer" | "lose-reply";

/** Stands between clients and the engine, over HTTP and in the process alike. Tests have one. */
export interface Interceptor {
  /** Called once a request is authorised. It may keep the request waiting, or refuse it. */
  before(info: RequestInfo, signal?: AbortSignal): Promise<Fate>;
  /** Called with every request's status code. In the process, the reply waits for it. */
  after(info: RequestInfo, code: number): void | Promise<void>;
  /** Called as a watch opens, before it has delivered anything. */
  watching(info: RequestInfo, watch: Watch): void;
}

/** Zero for a request that got no answer. */
export function codeOf(error: unknown): number {
  return error instanceof ApiError ? error.failure.code : 0;
}
