import { controllerOf } from "../shared/children.js";
import type { LivePod } from "../shared/pods.js";

const FREE_REFUSALS = 10;
const MAX_DELAY_MS = 300_000;

/**
 * A ReplicaSet replaces a refused Pod at once, and the next is refused too. In Kubernetes only rate
 * limits slow that down. Here, after an owner's first few, each refusal waits twice as long.
 */
export class RefusalPace {
  readonly #byOwner = new Map<string, { refused: Set<string>; nextAt: number }>();

  /** When the Pod may be refused. If that is now, it counts as refused. */
  turnOf(pod: LivePod, now: number): number {
    const owner = controllerOf(pod)?.uid;
    if (!owner) return now;
    const history = this.#byOwner.get(owner) ?? { refused: new Set(), nextAt: now };
    if (history.refused.has(pod.metadata.uid)) return now;
    if (history.nextAt > now) return history.nextAt;
    const excess = history.refused.add(pod.metadata.uid).size - FREE_REFUSALS;
    history.nextAt = now + (excess < 0 ? 0 : Math.min(MAX_DELAY_MS, 1000 * 2 ** excess));
    this.#byOwner.set(owner, history);
    return now;
  }

  /** For a Pod that is gone. */
  forget(pod: LivePod): void {
    const owner = controllerOf(pod)?.uid ?? "";
    const refused = this.#byOwner.get(owner)?.refused;
    if (refused?.delete(pod.metadata.uid) && refused.size === 0) this.#byOwner.delete(owner);
  }
}
