import type { CallOptions, KubeObject } from "@slipway/client";
import { isSecret } from "../conventions/secrets.js";
import type { Member } from "./objects/member.js";
import { concealerOf, safeText } from "./objects/secret-text.js";
import type { ObjectResult, Progress, Verdict } from "./report.js";

/** Collects the results of one run, and passes its progress on as it happens. */
export class Journal {
  readonly results: ObjectResult[] = [];
  readonly #warnings = new Set<string>();
  readonly #onProgress: (progress: Progress) => void;
  readonly #secrets: KubeObject[] = [];
  #conceal = (line: string): string => line;

  constructor(onProgress: (progress: Progress) => void = () => {}) {
    this.#onProgress = onProgress;
  }

  /** From now on, the values of these Secrets are taken out of what workloads have logged. */
  conceal(objects: readonly KubeObject[]): void {
    for (const object of objects) if (isSecret(object)) this.#secrets.push(object);
    this.#conceal = concealerOf(this.#secrets);
  }

  concealed(logs: readonly string[]): string[] {
    return logs.map(this.#conceal);
  }

  tell(progress: Progress): void {
    this.#onProgress(progress);
  }

  waiting({ id, ref }: Pick<Member, "id" | "ref">, why: string, logs?: readonly string[]): void {
    this.tell({
      type: "waiting",
      id,
      object: ref,
      why,
      ...(logs && { logs: this.concealed(logs) }),
    });
  }

  /** Says each thing once. */
  warn(text: string): void {
    if (this.#warnings.has(text)) return;
    this.#warnings.add(text);
    this.tell({ type: "warning", text });
  }

  note(text: string): void {
    this.tell({ type: "note", text });
  }

  /** Says which members are next, each with its group. */
  begin(members: readonly (readonly [Member, number])[]): void {
    this.tell({ type: "begun", objects: members.map(([member, group]) => turnOf(member, group)) });
  }

  finish(member: Member, group: number, verdict: Verdict): void {
    const logs = verdict.logs && this.concealed(verdict.logs);
    const outcome = member.hook && verdict.outcome === "blocked" ? "skipped" : verdict.outcome;
    const result = {
      ...member.ref,
      ...verdict,
      ...(logs && { logs }),
      outcome,
      ...turnOf(member, group),
    };
    this.results.push(result);
    this.tell({ type: "finished", result });
  }
}

/** What tells one result from another: a hook may run in two phases. */
export function turnOf(
  { id, hook }: Member,
  group = 0,
): Pick<ObjectResult, "id" | "group" | "hook"> {
  if (!hook) return { id, group };
  return { id, group: hook.weight, hook: hook.phases.map(({ name }) => name).join(",") };
}

/** Options for a call about one object, whose retries and warnings are reported under its name. */
export function callsAbout(
  member: Member,
  { journal, signal }: Readonly<{ journal: Journal; signal: AbortSignal }>,
): CallOptions & { onWarning: (text: string) => void } {
  return {
    signal,
    onRetry: (why) => journal.waiting(member, safeText(member.ref, why)),
    onWarning: (text) => journal.warn(`${member.title}: ${safeText(member.ref, text)}`),
  };
}
