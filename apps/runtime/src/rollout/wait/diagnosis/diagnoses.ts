import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "@slipway/client";
import { sleep } from "@slipway/core";
import { groupBy } from "../../../conventions/group-by.js";
import { endOfJob } from "../../../readiness/job.js";
import type { Readiness } from "../../../readiness/verdict.js";
import { briefly } from "../briefly.js";
import { Evidence, type EvidenceContext } from "./evidence.js";
import { type Finding, findingFor } from "./findings.js";

/** A wait that is over sooner costs no request. */
const FIRST_LOOK_MS = 1000;
const MAX_PAUSE_MS = 3000;
/** Keeps the requests of very many namespaces to a few dozen a second. */
const PAUSE_MS_PER_REQUEST = 25;
/** How long a failure may be held up for the sake of its cause. */
const LAST_LOOK_MS = 3000;
/** Each log is a request to a kubelet, and nobody reads more than these. */
const MAX_LOGS = 20;

export type Unready = Exclude<Readiness, { state: "ready" }>;

/** One object that is waited for, and what has been found out about it. */
export class Inquiry {
  object: KubeObject;
  finding: Finding = { sentences: [] };
  logs: readonly string[] | undefined;
  /** Settles once `logs` are those of the finding's crash. */
  logsRead: Promise<void> | undefined;
  readonly onNews: () => void;

  constructor(object: KubeObject, onNews: () => void) {
    this.object = object;
    this.onNews = onNews;
  }

  explain({ state, why }: Unready): Unready {
    const news = this.finding.sentences.filter((sentence) => !why.includes(sentence));
    return { state, why: [why, ...news].join(". "), ...(this.logs && { logs: this.logs }) };
  }
}

/** Looks into the waits of one run, a namespace at a time, so that their number costs little. */
export class Diagnoses {
  readonly #context: EvidenceContext;
  readonly #evidence: Evidence;
  /** With the time at which each began. */
  readonly #open = new Map<Inquiry, number>();
  readonly #logged = new Set<Inquiry>();
  /** By namespace: the failures that wait for the next look, and the end of that look. */
  readonly #lastLooks = new Map<string, { failures: Inquiry[]; done: Promise<void> }>();
  #polling: AbortController | undefined;

  constructor(context: EvidenceContext) {
    this.#context = context;
    this.#evidence = new Evidence(context);
  }

  /** Keeps the inquiry's finding up to date until it is dropped. */
  follow(inquiry: Inquiry): void {
    if (this.#open.has(inquiry) || !inquiry.object.metadata.namespace) return;
    this.#open.set(inquiry, this.#context.clock.now());
    if (this.#polling) return;
    this.#polling = new AbortController();
    // It rejects only when it is stopped.
    this.#keepLooking(this.#polling.signal).catch(() => {});
  }

  drop(inquiry: Inquiry): void {
    this.#open.delete(inquiry);
    if (this.#open.size > 0) return;
    this.#polling?.abort();
    this.#polling = undefined;
  }

  /** For an object that has just failed. Failures that come together share their requests. */
  async lookOnceMore(inquiry: Inquiry): Promise<void> {
    const { namespace } = inquiry.object.metadata;
    if (!namespace) return;
    let look = this.#lastLooks.get(namespace);
    if (!look || look.failures.length === 0) {
      const failures: Inquiry[] = [];
      const done = Promise.resolve(look?.done).then(() =>
        this.#look(namespace, failures.splice(0)),
      );
      look = { failures, done };
      this.#lastLooks.set(namespace, look);
    }
    look.failures.push(inquiry);
    const finished = look.done.then(() => inquiry.logsRead);
    await briefly(LAST_LOOK_MS, this.#context, () => finished).catch(() => {});
  }

  async #keepLooking(signal: AbortSignal): Promise<void> {
    const { clock } = this.#context;
    await sleep(FIRST_LOOK_MS, { clock, signal });
    for (let round = 0; ; round++) {
      const startedAt = clock.now();
      const sentBefore = this.#evidence.requests;
      for (const [namespace, inquiries] of this.#dueByNamespace(startedAt)) {
        signal.throwIfAborted();
        await this.#look(namespace, inquiries);
      }
      const usualMs = Math.min(MAX_PAUSE_MS, FIRST_LOOK_MS * 1.2 ** round);
      const costMs = (this.#evidence.requests - sentBefore) * PAUSE_MS_PER_REQUEST;
      await sleep(Math.max(usualMs, costMs, clock.now() - startedAt), { clock, signal });
    }
  }

  #dueByNamespace(now: number): Map<string, Inquiry[]> {
    // Half the time will do, so that waits that began together are looked into together.
    const due = [...this.#open].filter(([, since]) => now - since >= FIRST_LOOK_MS / 2);
    const inquiries = due.map(([inquiry]) => inquiry);
    return groupBy(inquiries, ({ object }) => object.metadata.namespace ?? "");
  }

  async #look(namespace: string, inquiries: readonly Inquiry[]): Promise<void> {
    const objects = inquiries.map(({ object }) => object);
    const survey = await this.#evidence.survey(namespace, objects);
    if (this.#context.signal.aborted) return;
    for (const inquiry of inquiries) {
      const before = inquiry.finding;
      const finding = findingFor(inquiry.object, survey);
      // A Job that gives up deletes the Pod that kept crashing.
      const isCauseGone = before.crash && !finding.crash && endOfJob(inquiry.object);
      if (isCauseGone || isDeepStrictEqual(finding, before)) continue;
      inquiry.finding = finding;
      if (!isDeepStrictEqual(finding.crash, before.crash)) this.#readLogs(namespace, inquiry);
      inquiry.onNews();
    }
  }

  #readLogs(namespace: string, inquiry: Inquiry): void {
    const { crash } = inquiry.finding;
    // The lines of the run before will do until newer ones are in.
    if (!crash) inquiry.logs = undefined;
    if (!crash || (!this.#logged.has(inquiry) && this.#logged.size >= MAX_LOGS)) return;
    this.#logged.add(inquiry);
    inquiry.logsRead = this.#evidence.lastLines(namespace, crash).then((lines) => {
      if (!lines || !isDeepStrictEqual(inquiry.finding.crash, crash)) return;
      inquiry.logs = lines;
      inquiry.onNews();
    });
  }
}
