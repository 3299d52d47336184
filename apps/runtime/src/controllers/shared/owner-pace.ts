import { controllerOf } from "./children.js";
import type { LivePod } from "./pods.js";

const FREE_TURNS = 10;
const MAX_DELAY_MS = 300_000;
/** An owner that could have lost a Pod for this long, and has not, starts afresh. */
const FORGET_AFTER_MS = 600_000;

type History = { readonly ended: Set<string>; nextAt: number };

/**
 * Backs off the eviction or rejection of Pods that were only just bound. Their owner replaces each at once, and the next
 * fares no better. In Kubernetes only rate limits slow that down. Here, after an owner's first few,
 * each waits twice as long.
 */
export class OwnerPace {
  /** The owner whose turn was longest ago comes first. */
  readonly #byOwner = new Map<string, History>();

  /** When the Pod may be ended. If that is now, it counts as ended. */
  turnOf(pod: LivePod, now: number): number {
    const owner = controllerOf(pod)?.uid;
    if (!owner) return now;
    this.#forgetQuietOwners(now);
    const history = this.#byOwner.get(owner) ?? { ended: new Set(), nextAt: now };
    if (history.ended.has(pod.metadata.uid)) return now;
    if (history.nextAt > now) return history.nextAt;
    const excess = history.ended.add(pod.metadata.uid).size - FREE_TURNS;
    history.nextAt = now + (excess < 0 ? 0 : Math.min(MAX_DELAY_MS, 1000 * 2 ** excess));
    this.#byOwner.delete(owner);
    this.#byOwner.set(owner, history);
    return now;
  }

  #forgetQuietOwners(now: number): void {
    for (const [owner, { nextAt }] of this.#byOwner) {
      if (now < nextAt + FORGET_AFTER_MS) return;
      this.#byOwner.delete(owner);
    }
  }
}
