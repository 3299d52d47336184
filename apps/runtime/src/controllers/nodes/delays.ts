import type { LivePod } from "../shared/pods.js";
import type { Script } from "./course.js";

/**
 * When the step of each delayed Pod is due. A delay counts from when its script was first seen with
 * the Pod running. Nothing stored says when that was, so after a restart it is the Pod's start.
 */
export class Delays {
  readonly #byUid = new Map<string, Script & Readonly<{ since: number }>>();
  /** The Pods that were running when this began, and whose script has not been read yet. */
  readonly #inherited: Set<string>;

  constructor(pods: Iterable<LivePod>) {
    const running = [...pods].filter(({ status }) => status.startTime);
    this.#inherited = new Set(running.map(({ metadata }) => metadata.uid));
  }

  dueAt({ metadata: { uid }, status }: LivePod, script: Script, now: number): number {
    const { course, delayMs } = script;
    const isInherited = this.#inherited.delete(uid);
    const known = this.#byUid.get(uid);
    // The delay begins once the Pod has its volumes, and with them an address.
    const isUnchanged = known?.course === course && known.delayMs === delayMs && status.podIP;
    const fresh = isInherited && status.podIP ? Date.parse(status.startTime ?? "") : now;
    const since = isUnchanged ? known.since : fresh;
    if (delayMs > 0) this.#byUid.set(uid, { ...script, since });
    else this.#byUid.delete(uid);
    return delayMs > 0 ? since + delayMs : 0;
  }

  forget({ metadata: { uid } }: LivePod): void {
    this.#byUid.delete(uid);
    this.#inherited.delete(uid);
  }
}
