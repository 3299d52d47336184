import { randomUUID } from "node:crypto";
import { ApiError, apiVersionOf } from "@slipway/client";
import { type JsonValue, messageOf } from "@slipway/core";
import { internalError } from "../../conventions/api-errors.js";
import type { Converter } from "../../engine/hooks.js";
import type { WriteOutcome } from "../../engine/write/write-request.js";
import type { Tasks } from "../../pool/pool.js";
import type { MutatingWebhook } from "../../structs/generated/types.js";
import type { Version } from "../attributes.js";
import type * as tasks from "../tasks.js";
import type { ReviewInput, Seen } from "../tasks.js";
import type { CallInput } from "./payloads.js";
import { type Reply, readReview } from "./reply.js";
import type { Transport } from "./transport.js";

/** A webhook whose rules match, and the version that they ask for. */
export type Matched = Readonly<{ webhook: MutatingWebhook; version: Version }>;

/** From one reply. They become headers, which clients limit. */
const MAX_WARNINGS = 32;

type Parts = Readonly<{
  input: Omit<ReviewInput, "part" | "reports">;
  bytes: number;
  tasks: Tasks<typeof tasks>;
  transport: Transport;
  convert: Converter | undefined;
}>;

/** One attempt at a write that webhooks have a part in. */
export class WebhookReview {
  readonly #parts: Parts;
  readonly #warnings = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async decide(
    mutating: readonly Matched[],
    validating: readonly Matched[],
  ): Promise<WriteOutcome> {
    try {
      const isDelete = this.#parts.input.facts.operation === "DELETE";
      const staged = mutating.length > 0 && !isDelete ? await this.#mutate(mutating) : undefined;
      const { seen, outcome } = await this.#run(staged ? "settle" : "whole", staged);
      for (const matched of isDelete ? mutating : []) await this.#patch(matched, seen);
      const results = await Promise.allSettled(validating.map((it) => this.#call(it, seen, false)));
      for (const result of results) if (result.status === "rejected") throw result.reason;
      return { ...outcome, warnings: [...this.#warnings] };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { failure: error.failure, warnings: [...this.#warnings] };
    }
  }

  async #run(part: ReviewInput["part"], staged: string | undefined) {
    const { input, bytes, tasks } = this.#parts;
    const task = { ...input.task, staged };
    const { seen, ...outcome } = await tasks(
      "review",
      { ...input, task, part, reports: true },
      bytes,
    );
    for (const warning of outcome.warnings) this.#warnings.add(warning);
    if ("failure" in outcome) throw new ApiError(outcome.failure);
    return { seen: seen as Seen, outcome };
  }

  /** If any webhook changes the object, the plugins run again, and so do the webhooks that ask to. */
  async #mutate(webhooks: readonly Matched[]): Promise<string | undefined> {
    let { seen } = await this.#run("mutate", undefined);
    const first = seen;
    /** What each webhook that was called left behind. */
    const left = new Map<Matched, Seen>();
    for (const matched of webhooks) {
      const result = await this.#patch(matched, seen);
      seen = result ?? seen;
      if (result && matched.webhook.reinvocationPolicy === "IfNeeded") left.set(matched, seen);
    }
    if (seen === first) return seen.object;
    const { seen: again } = await this.#run("mutate", seen.object);
    if (again.object !== seen.object) seen = again;
    for (const [matched, last] of left) {
      if (last !== seen) seen = (await this.#patch(matched, seen)) ?? seen;
    }
    return seen.object;
  }

  /** Gives `seen` itself if nothing changed, and undefined if the webhook did not match. */
  async #patch(matched: Matched, seen: Seen): Promise<Seen | undefined> {
    const called = await this.#call(matched, seen, true);
    if (!called) return undefined;
    if (called.patch.length === 0) return seen;
    const { input, tasks, bytes, convert } = this.#parts;
    const [own] = input.facts.versions;
    const isForeign = convert !== undefined && called.input.seen !== seen;
    const resultIn = isForeign ? matched.version : own;
    const { object, failure } = await tasks(
      "applyPatch",
      { ...called.input, patch: called.patch, resultIn },
      bytes,
    );
    if (failure) throw new ApiError(failure);
    if (object === undefined) return seen;
    return {
      ...seen,
      object: isForeign ? (await convert([object], apiVersionOf(own)))[0] : object,
    };
  }

  async #call(
    { webhook, version }: Matched,
    seen: Seen,
    mayPatch: boolean,
  ): Promise<{ input: CallInput; patch: JsonValue[] } | undefined> {
    const { tasks, bytes, transport } = this.#parts;
    const { name, clientConfig, admissionReviewVersions, timeoutSeconds = 10 } = webhook;
    const input = {
      facts: this.#parts.input.facts,
      seen: await this.#converted(seen, version),
      webhook,
      version,
    };
    const target = transport.locate(clientConfig);
    const uid = randomUUID();
    const { request, failure } = await tasks("prepareCall", { ...input, uid }, bytes);
    if (typeof target === "string") {
      if (request || failure) this.#warnings.add(`the webhook "${name}" was skipped: ${target}`);
      return undefined;
    }
    if (failure) throw new ApiError(failure);
    if (request === undefined) return undefined;

    const apiVersion = `admission.k8s.io/${admissionReviewVersions?.find((it) => it === "v1" || it === "v1beta1")}`;
    const body = `{"kind":"AdmissionReview","apiVersion":"${apiVersion}","request":${request}}`;
    let step = "failed to call webhook";
    let reply: Reply;
    try {
      const review = await transport.post(target, body, timeoutSeconds);
      step = "received invalid webhook response";
      reply = readReview(review, { name, apiVersion, uid, mayPatch });
    } catch (error) {
      if (webhook.failurePolicy === "Ignore") return { input, patch: [] };
      throw internalError(`failed calling webhook "${name}": ${step}: ${messageOf(error)}`);
    }
    for (const warning of reply.warnings.slice(0, MAX_WARNINGS)) this.#warnings.add(warning);
    if (reply.denial) throw reply.denial;
    return { input, patch: reply.patch };
  }

  /** A worker converts all else, but it cannot call a conversion webhook. */
  async #converted(seen: Seen, version: Version): Promise<Seen> {
    const {
      convert,
      input: { facts },
    } = this.#parts;
    if (!convert || version === facts.versions[0] || facts.subresource === "scale") return seen;
    const one = async (json?: string) => json && (await convert([json], apiVersionOf(version)))[0];
    return { ...seen, object: await one(seen.object), old: await one(seen.old) };
  }
}
