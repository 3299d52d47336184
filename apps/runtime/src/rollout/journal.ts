import type { CallOptions } from "../cluster/cluster.js";
import type { Member } from "./objects/member.js";
import { safeText } from "./objects/secret-text.js";
import type { ObjectResult, Progress, Verdict } from "./report.js";

/** Collects the results of one run, and passes its progress on as it happens. */
export class Journal {
  readonly results: ObjectResult[] = [];
  readonly #warnings = new Set<string>();
  readonly #onProgress: (progress: Progress) => void;

  constructor(onProgress: (progress: Progress) => void = () => {}) {
    this.#onProgress = onProgress;
  }

  tell(progress: Progress): void {
    this.#onProgress(progress);
  }

  waiting({ id, ref }: Pick<Member, "id" | "ref">, why: string, logs?: readonly string[]): void {
    this.tell({ type: "waiting", id, object: ref, why, ...(logs && { logs }) });
  }

  /** Says each thing once. */
  warn(text: string): void {
    if (this.#warnings.has(text)) return;
    this.#warnings.add(text);
    this.tell({ type: "warning", text });
  }

  finish({ id, ref }: Member, group: number, verdict: Verdict): void {
    const result = { ...ref, ...verdict, id, group };
    this.results.push(result);
    this.tell({ type: "finished", result });
  }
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
