import type { IncomingMessage, ServerResponse } from "node:http";
import type { Failure } from "@slipway/client";
import { tooLarge, tooManyRequests } from "../conventions/api-errors.js";
import { MAX_BODY_BYTES } from "../conventions/limits.js";
import type { User } from "../conventions/request-info.js";

/** Bytes of request bodies that the server may hold at once, shared by its exchanges. */
export type BodyBudget = { remaining: number };

export const TEXT = "text/plain; charset=utf-8";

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
  readonly #budget: BodyBudget;
  #borrowed = 0;

  constructor(request: IncomingMessage, response: ServerResponse, budget: BodyBudget) {
    const url = request.url ?? "/";
    const mark = url.indexOf("?");
    this.request = request;
    this.response = response;
    this.path = mark === -1 ? url : url.slice(0, mark);
    this.query = new URLSearchParams(mark === -1 ? "" : url.slice(mark + 1));
    this.verb = request.method ?? "GET";
    this.#budget = budget;
  }

  /** Without its parameters. */
  get contentType(): string {
    const [type = ""] = (this.request.headers["content-type"] ?? "").split(";", 1);
    return type.trim().toLowerCase();
  }

  /** The bytes have a buffer to themselves, since a worker is sent a view's whole buffer. */
  readBody(): Promise<Uint8Array> {
    const { request } = this;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const refuse = (error: Error): void => {
        request.off("data", collect).off("end", finish).resume();
        reject(error);
      };
      const collect = (chunk: Buffer): void => {
        chunks.push(chunk);
        this.#borrowed += chunk.length;
        this.#budget.remaining -= chunk.length;
        if (this.#borrowed > MAX_BODY_BYTES) refuse(tooLarge(`limit is ${MAX_BODY_BYTES}`));
        else if (this.#budget.remaining < 0) refuse(tooManyRequests());
      };
      const finish = (): void => {
        const body = new Uint8Array(this.#borrowed);
        let offset = 0;
        for (const chunk of chunks.splice(0)) {
          body.set(chunk, offset);
          offset += chunk.length;
        }
        resolve(body);
      };
      request.on("data", collect).on("end", finish).on("error", reject);
      if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) {
        refuse(tooLarge(`limit is ${MAX_BODY_BYTES}`));
      }
    });
  }

  /** Gives back what the body took from the budget. */
  release(): void {
    this.#budget.remaining += this.#borrowed;
    this.#borrowed = 0;
  }

  readonly warn = (text: string): void => {
    const line = text.slice(0, MAX_WARNING_LENGTH).replace(/\p{Cc}/gu, " ");
    // Node writes each character of a header as one byte, and clients read those bytes as UTF-8.
    const quoted = Buffer.from(`"${line.replace(/["\\]/g, "\\$&")}"`).toString("latin1");
    this.response.appendHeader("Warning", `299 - ${quoted}`);
  };

  send(code: number, body: string, type = "application/json"): void {
    const bytes = Buffer.from(body);
    this.response.writeHead(code, { "Content-Type": type, "Content-Length": bytes.length });
    this.response.end(bytes);
  }

  /** What Kubernetes answers, in place of a Status, outside its built-in groups. */
  sendPageNotFound(): void {
    this.send(404, "404 page not found\n", TEXT);
  }

  sendFailure(failure: Failure): void {
    const retryAfter = failure.details?.retryAfterSeconds;
    if (retryAfter) this.response.setHeader("Retry-After", retryAfter);
    this.send(failure.code, statusBody(failure));
  }

  /** Sends the parts no faster than the client reads them, and stops if it leaves. */
  async stream(parts: AsyncIterable<string>): Promise<void> {
    const { response } = this;
    response.writeHead(200, { "Content-Type": "application/json" }).flushHeaders();
    for await (const part of parts) {
      if (response.destroyed) return;
      if (!response.write(part)) await this.#drainedOrClosed();
    }
    response.end();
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
