import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject, JsonValue } from "@slipway/core";
import { dig, firstDifference } from "../json.js";
import { type Open, readBytes } from "./client.js";
import { essentials, Normaliser } from "./normalise.js";
import { expand, overlay, pick, type Reply, type Step } from "./scenario.js";
import { startWebhook, type Webhook } from "./webhook.js";

const TIMEOUT_MS = 20_000;

/** Plays one scenario in a namespace and an API group of its own. */
export class Player {
  readonly #open: Open;
  readonly #steps: Step[];
  readonly #isRecording: boolean;
  readonly #scope: JsonObject & { ns: string; group: string };
  readonly #normaliser: Normaliser;
  readonly #webhooks = new Map<string, Webhook>();

  constructor(open: Open, steps: readonly Step[], isRecording: boolean) {
    const ns = `t${randomBytes(6).toString("hex")}`;
    this.#open = open;
    this.#steps = structuredClone([...steps]);
    this.#isRecording = isRecording;
    this.#scope = { ns, group: `${ns}.example.com` };
    this.#normaliser = new Normaliser(this.#scope, steps);
  }

  /** Throws at the first difference. Returns the steps, with fresh replies when recording. */
  async play(): Promise<Step[]> {
    const body = { apiVersion: "v1", kind: "Namespace", metadata: { name: this.#scope.ns } };
    const { code } = await this.#send({ method: "POST", path: "/api/v1/namespaces", body });
    if (code !== 201) throw new Error(`creating its namespace gave ${code}`);
    try {
      await this.#runAll(this.#steps, "steps");
    } finally {
      for (const webhook of this.#webhooks.values()) webhook.close();
    }
    return this.#steps;
  }

  async #runAll(steps: readonly Step[], at: string): Promise<void> {
    for (const [index, step] of steps.entries()) {
      await this.#run(step, `${at}[${index}]`).catch((error: Error) => {
        const isLocated = error.message.startsWith("steps[");
        throw isLocated ? error : new Error(`${at}[${index}]: ${error.message}`);
      });
    }
  }

  async #run(step: Step, at: string): Promise<void> {
    const { steps: nested = [], expect, ...template } = step;
    const request = expand(template, this.#scope) as Step;
    if (request.sleep) return sleep(Math.min(request.sleep, TIMEOUT_MS));
    if (request.waitCrd) return this.#waitForCrd(request.waitCrd);
    if (request.webhook) return this.#startWebhook(request.webhook, request.as);
    if (request.base) request.body = overlay(request.base, request.body ?? {});
    const reply = await this.#replyTo(request, nested, at);
    if (step.as) this.#scope[step.as] = reply.body;
    const isPicked = request.pick && reply.code < 400;
    const part = isPicked ? { ...reply, body: pick(reply.body, request.pick ?? []) } : reply;
    const compared = step.setup ? {} : this.#normaliser.normalise(essentials(part, step));
    const got = { code: reply.code, ...(compared as JsonObject) };
    if (this.#isRecording) step.expect = got;
    const difference = firstDifference(step.expect, got, `${at}.expect`);
    if (difference) throw new Error(difference);
  }

  async #replyTo(request: Step, nested: Step[], at: string): Promise<Reply> {
    if (request.watch) return this.#watch(request, nested, at);
    if (!request.received) return this.#send(request);
    return { code: 200, body: this.#webhooks.get(request.received)?.take() ?? null, warnings: [] };
  }

  async #startWebhook(answer: JsonObject | string, name = ""): Promise<void> {
    const webhook = await startWebhook(answer);
    this.#webhooks.set(name, webhook);
    this.#scope[name] = webhook.clientConfig;
  }

  async #waitForCrd(name: string): Promise<void> {
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`;
    for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; await sleep(50)) {
      const { body: crd } = await this.#send({ path });
      const conditions = (dig(crd, "status.conditions") ?? []) as JsonObject[];
      if (!conditions.some(({ type, status }) => type === "Established" && status === "True"))
        continue;
      const served = (dig(crd, "spec.versions") as JsonObject[]).filter((it) => it.served);
      const roots = served.map((version) => `/apis/${dig(crd, "spec.group")}/${version.name}`);
      const paths = roots.flatMap((root) => [root, `${root}/${dig(crd, "spec.names.plural")}`]);
      const replies = await Promise.all(paths.map((it) => this.#send({ path: it })));
      if (replies.every(({ code }) => code === 200)) return;
    }
    throw new Error(`${name} was not served in time`);
  }

  async #watch({ watch: path, count = 0 }: Step, nested: Step[], at: string): Promise<Reply> {
    const input = await this.#start({ path });
    if (input.statusCode !== 200) return read(input);
    const lines = createInterface({ input })
      .on("error", () => {})
      [Symbol.asyncIterator]();
    try {
      await this.#runAll(nested, `${at}.steps`);
      const events: JsonValue[] = [];
      while (events.length < count) {
        const { value, done } = await lines.next().catch(() => ({ value: "", done: true }));
        if (done) throw new Error(`${at}: the watch gave ${events.length} of ${count} events`);
        if (value) events.push(JSON.parse(value));
        if (dig(events.at(-1), "type") === "ERROR")
          throw new Error(`${at}: the watch gave ${value}`);
      }
      return { code: 200, body: events, warnings: [] };
    } finally {
      input.destroy();
    }
  }

  async #send(step: Step): Promise<Reply> {
    return read(await this.#start(step), step.allWarnings);
  }

  #start(step: Step): Promise<IncomingMessage> {
    const { method, path = "", type = "application/json", accept = "application/json" } = step;
    const body = step.text ?? (JSON.stringify(step.body) as string | undefined);
    const length = `${Buffer.byteLength(body ?? "")}`;
    const content = body !== undefined && { "content-type": type, "content-length": length };
    const headers = { accept, "user-agent": "replay", ...content, ...step.headers };
    return this.#open({ method, path, headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
  }
}

async function read(response: IncomingMessage, allWarnings = false): Promise<Reply> {
  const text = (await readBytes(response)).toString();
  const all = response.headersDistinct.warning ?? [];
  const warnings = all.filter(
    (warning) => allWarnings || /(unknown|duplicate) field/.test(warning),
  );
  const body = /json/.test(response.headers["content-type"] ?? "") ? JSON.parse(text) : text;
  return { code: response.statusCode ?? 0, body, warnings };
}
