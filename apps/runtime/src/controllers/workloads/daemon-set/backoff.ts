import { DaemonSet, Pod } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { controllerOf } from "../../shared/children.js";
import { type LiveDaemonSet, targetNodeOf } from "./daemon-nodes.js";

const FIRST_DELAY_MS = 1000;
const MAX_DELAY_MS = 15 * 60_000;

type Replacement = Readonly<{ at: number; delayMs: number }>;

/**
 * Keeps a DaemonSet from racing a Node that fails each of its Pods. Gives the time from which it may
 * replace the next one there. A restart forgets the delays, which only brings a retry forward.
 */
export function followFailures({ cache, clock }: SetupContext) {
  /** By the DaemonSet's uid, and then by Node. */
  const replacements = new Map<string, Map<string | undefined, Replacement>>();

  cache(DaemonSet).subscribe(({ previous, current }) => {
    const { uid, generation } = current?.metadata ?? {};
    if (
      previous &&
      (previous.metadata.uid !== uid || previous.metadata.generation !== generation)
    ) {
      replacements.delete(previous.metadata.uid);
    }
    if (uid && !replacements.has(uid)) replacements.set(uid, new Map());
  });

  cache(Pod).subscribe(({ previous, current }) => {
    const hadFailed = previous?.status.phase === "Failed" && !previous.metadata.deletionTimestamp;
    if (!hadFailed || (current && !current.metadata.deletionTimestamp)) return;
    const byNode = replacements.get(controllerOf(previous)?.uid ?? "");
    const node = targetNodeOf(previous);
    const last = byNode?.get(node);
    const at = clock.now();
    const isRecurring = last && at - last.at <= 2 * MAX_DELAY_MS;
    const delayMs = isRecurring ? Math.min(2 * last.delayMs, MAX_DELAY_MS) : FIRST_DELAY_MS;
    byNode?.set(node, { at, delayMs });
  });

  return (set: LiveDaemonSet, node: string): number => {
    const last = replacements.get(set.metadata.uid)?.get(node);
    return last ? last.at + last.delayMs : 0;
  };
}
