// What the engine asks of others, on the main thread. `write/write-job.ts` has the worker's half.

import type { JsonObject } from "@slipway/core";
import type { ApiSettings } from "../conventions/api-settings.js";
import type { RequestInfo, User } from "../conventions/request-info.js";
import type { Endpoint } from "./catalog.js";
import type { StoredObject } from "./stored-object.js";
import type { WriteOutcome, WriteRequest, WriteTask } from "./write/write-request.js";

/** Who is asking, and may they? */
export interface Access {
  /** Who a request without credentials acts as. Undefined if such requests are refused. */
  readonly anonymous: User | undefined;
  /** Undefined if the token is nobody's, or no longer valid. */
  authenticate(token: string): Promise<User | undefined>;
  /** A bearer token for a user, good until the control plane stops. */
  tokenFor(user: User): string;
  allows(info: RequestInfo): boolean;
  /** Throws `Forbidden`. */
  authorize(info: RequestInfo): void;
  /** The reply to one of the `QUESTIONS`. */
  answer(kind: string, question: JsonObject, info: RequestInfo): Promise<JsonObject>;
}

export type WriteCall = Readonly<{ endpoint: Endpoint; request: WriteRequest; user: User }>;

/** The admission of one attempt at a write. */
export type Review = Readonly<{
  /** Stages, mutates, settles and validates, in place of the engine's plain task. */
  decide(task: WriteTask, bytes: number): Promise<WriteOutcome>;
}>;

/** An object before and after a write. At least one of the two is there. */
export type Transition = Readonly<{
  previous: StoredObject | undefined;
  current: StoredObject | undefined;
}>;

export interface Admission {
  /** Whether the write may wait for a webhook, which may itself write the same object. */
  callsOut(call: WriteCall): boolean;
  /** Undefined where nothing matches. */
  review(call: WriteCall): Review | undefined;
  /** Runs in the same turn as the commit, so no other write comes between. Throws to refuse. */
  checkCommit(call: WriteCall, transition: Transition): void;
  /** Hears of a write as it joins a batch. Its caller is answered once the result has resolved. */
  committing(call: WriteCall, transition: Transition): Promise<void> | undefined;
}

/** Objects as JSON text, in another version of their kind. */
export type Converter = (objects: string[], apiVersion: string) => Promise<string[]>;

export type Hooks = Readonly<{
  access: Access;
  admission: Admission;
  settings: ApiSettings;
  /** Whether Nodes play the Pods, which then have logs. */
  hasKubelets: boolean;
  /** Undefined unless a webhook converts the resource, and may be called. */
  converterFor(endpoint: Endpoint): Converter | undefined;
}>;
