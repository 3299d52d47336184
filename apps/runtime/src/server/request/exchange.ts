import type { IncomingMessage, ServerResponse } from "node:http";
import type { Failure } from "@slipway/client";
import type { Clock } from "@slipway/core";
import { tooLarge, tooManyRequests } from "../../conventions/api-errors.js";
import { MAX_BODY_BYTES } from "../../conventions/limits.js";
import type { User } from "../../conventions/request-info.js";
import type { Watch } from "../../engine/read/watch.js";
import type { BodyBudget } from "./body-budget.js";

/** What the exchanges of one server share. */
type ExchangeLimits = Readonly<{
  budget: BodyBudget;
  /** How long a client may leave a reply unread. */
  timeoutMs: number;
  clock: Clock;
}>;

export const JSON_TYPE = "application/json";
export const TEXT = "text/plain; charset=utf-8";

/** A socket takes this much whether or not the client reads it. */
const BUFFERED_BYTES = 16 * 1024;
const MAX_WARNING_LENGTH = 4096;

export function statusBody({ code, message, reason, details }: Failure): string {
  const head = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" };
  return JSON.stringify({ ...head, message, reason, details, code });
}

/** One request and its reply. */
export class Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly path: string;
  readonly query: URLSearchParams;
  /** For metrics and logs. Handlers set them to values from a small, fixed set. */
  verb: string;
  resource = "";
  /** Set once the request is authenticated. */
  user: User | undefined;
  /** A fault: the connection breaks where the reply would begin. */
  losesReply = false;
  /** Hears of the watch that the request opens. */
  onWatch: ((watch: Watch) => void) | undefined;
  /** For the timeouts and bookmarks of a watch. */
  readonly clock: Clock;
  readonly #budget: BodyBudget;
  readonly #timeoutMs: number;
  #borrowed = 0;
  #body: Promise<Uint8Array> | undefined;

  constructor(request: IncomingMessage, response: ServerResponse, limits: ExchangeLimits) {
    const url = request.url ?? "/";
    const mark = url.indexOf("?");
    this.request = request;
    this.response = response;
    this.path = mark === -1 ? url : url.slice(0, mark);
    this.query = new URLSearchParams(mark === -1 ? "" : url.slice(mark + 1));
    this.verb = request.method ?? "GET";
    this.clock = limits.clock;
    this.#budget = limits.budget;
    this.#timeoutMs = limits.timeoutMs;
  }

  /** Without its parameters. */
  get contentType(): string {
    const [type = ""] = (this.request.headers["content-type"] ?? "").split(";", 1);
    return type.trim().toLowerCase();
  }

  /** The bytes have a buffer to themselves, since a worker is sent a view's whole buffer. */
  readBody(): Promise<Uint8Array> {
    this.#body ??= this.#receive();
    return this.#body;
  }

  #receive(): Promise<Uint8Array> {
    const { request } = this;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const refuse = (error: Error): void => {
        request.off("data", collect).off("end", finish).resume();
        chunks.length = 0;
        this.#budget.finish(upload);
        this.release();
        reject(error);
      };
      const upload = (): void => refuse(tooManyRequests());
      const collect = (chunk: Buffer): void => {
        chunks.push(chunk);
        this.#borrowed += chunk.length;
        this.#budget.take(upload, chunk.length);
        if (this.#borrowed > MAX_BODY_BYTES) refuse(tooLarge(`limit is ${MAX_BODY_BYTES}`));
      };
      const finish = (): void => {
        this.#budget.finish(upload);
        request.off("error", refuse);
        const body = new Uint8Array(this.#borrowed);
        let offset = 0;
        for (const chunk of chunks.splice(0)) {
          body.set(chunk, offset);
          offset += chunk.length;
        }
        resolve(body);
      };
      request.on("data", collect).on("end", finish).on("error", refuse);
      this.#budget.take(upload, 0);
      if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) {
        refuse(tooLarge(`limit is ${MAX_BODY_BYTES}`));
      }
    });
  }

  /** Gives back what the body took from the budget. */
  release(): void {
    this.#budget.give(this.#borrowed);
    this.#borrowed = 0;
  }

  /** Makes room for this request by refusing the most stalled upload. Returns whether there was one. */
  displaceUpload(): boolean {
    return this.#budget.shed();
  }

  readonly warn = (text: string): void => {
    const line = text.slice(0, MAX_WARNING_LENGTH).replace(/\p{Cc}/gu, " ");
    // Node writes each character of a header as one byte, and clients read those bytes as UTF-8.
    const quoted = Buffer.from(`"${line.replace(/["\\]/g, "\\$&")}"`).toString("latin1");
    this.response.appendHeader("Warning", `299 - ${quoted}`);
  };

  send(code: number, body: string | Uint8Array, type: string): void {
    const bytes = typeof body === "string" ? Buffer.from(body) : body;
    if (this.losesReply) this.response.destroy();
    this.response.writeHead(code, { "Content-Type": type, "Content-Length": bytes.length });
    this.response.end(bytes);
    if (bytes.length > BUFFERED_BYTES) this.response.once("close", this.#cutOffLater());
  }

  /** Go's encoder ends each value with a newline, and some clients' tests expect it. */
  sendJson(code: number, json: string): void {
    this.send(code, `${json}\n`, JSON_TYPE);
  }

  /** Tags the reply. If the client has it already, answers 304 and returns false. */
  needsBody(entityTag: string): boolean {
    this.response.setHeader("ETag", entityTag);
    if (!this.request.headers["if-none-match"]?.includes(entityTag)) return true;
    this.response.writeHead(304).end();
    return false;
  }

  /** What Kubernetes answers, in place of a Status, outside its built-in groups. */
  sendPageNotFound(): void {
    this.send(404, "404 page not found\n", TEXT);
  }

  sendFailure(failure: Failure): void {
    const retryAfter = failure.details?.retryAfterSeconds;
    if (retryAfter) this.response.setHeader("Retry-After", retryAfter);
    this.sendJson(failure.code, statusBody(failure));
  }

  /** Sends the parts no faster than the client reads them, and stops if it leaves. */
  async stream(parts: AsyncIterable<string>, { cutsOffStalled = false } = {}): Promise<void> {
    const { response } = this;
    if (this.losesReply) return void response.destroy();
    response.writeHead(200, { "Content-Type": JSON_TYPE }).flushHeaders();
    for await (const part of parts) {
      if (response.destroyed) return;
      if (response.write(part)) continue;
      const cancel = cutsOffStalled ? this.#cutOffLater() : undefined;
      await this.#drainedOrClosed();
      cancel?.();
    }
    response.end();
  }

  /** A socket's own timeout will not do: it waits twice while a write is pending. */
  #cutOffLater(): () => void {
    const timer = setTimeout(() => this.response.destroy(), this.#timeoutMs).unref();
    return () => clearTimeout(timer);
  }

  #drainedOrClosed(): Promise<void> {
    const { response } = this;
    return new Promise((resolve) => {
      const done = (): void => {
        response.off("drain", done).off("close", done);
        resolve();
      };
      response.on("drain", done).on("close", done);
    });
  }
}
