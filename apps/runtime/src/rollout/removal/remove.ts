import { hasReason, type KubeObject, type Resource } from "@slipway/client";
import { callsAbout } from "../journal.js";
import type { Member } from "../objects/member.js";
import { removalOrder } from "../order/order.js";
import type { Verdict } from "../report.js";
import type { WaitContext } from "../wait/context.js";
import { untilGone } from "../wait/until-gone.js";
import type { ExplainContext } from "../walk/explain.js";
import { type Turn, walk } from "../walk/walk.js";
import type { Candidate } from "./candidates.js";
import type { Protection } from "./protection.js";

const MAX_ATTEMPTS = 8;

export type Removal = Readonly<{
  protection: Protection;
  dryRun?: boolean;
  /** Awaited before each attempt at a deletion. */
  beforeWrite?: (member: Member) => Promise<void>;
}>;

export type RemovalContext = WaitContext & ExplainContext;

/** Deletes in reverse order, and gives the ids of the objects that have gone. */
export async function remove(
  candidates: readonly Candidate[],
  removal: Removal,
  context: RemovalContext,
): Promise<Set<string>> {
  const { protection, dryRun } = removal;
  const { cluster } = context;
  const deleted = new Set<string>();

  async function visit(candidate: Candidate, turn: Turn): Promise<Verdict> {
    const { resource, unread } = candidate;
    if (unread) return unread;
    if (!resource || !candidate.live) return { outcome: "unchanged", message: "it is not there" };
    let live: KubeObject | undefined = candidate.live;
    for (let attempts = 1; live; attempts++) {
      const message = protection.reasonToKeep(candidate, live);
      if (message) return { outcome: "kept", message };
      try {
        await destroy(candidate, resource, live, turn);
        break;
      } catch (error) {
        if (!hasReason(error, "Conflict", "NotFound") || attempts === MAX_ATTEMPTS) throw error;
        live = await cluster.get(resource, candidate.ref, callsAbout(candidate, context));
      }
    }
    deleted.add(candidate.id);
    return { outcome: "deleted" };
  }

  /** The preconditions make sure that what is deleted is what was judged. */
  async function destroy(member: Member, resource: Resource, live: KubeObject, turn: Turn) {
    const { uid, resourceVersion, deletionTimestamp } = live.metadata;
    const beforeAttempt = async () => removal.beforeWrite?.(member);
    const options = {
      ...callsAbout(member, context),
      dryRun,
      beforeAttempt,
      preconditions: { uid, resourceVersion },
    };
    if (!deletionTimestamp) await cluster.delete(resource, member.ref, options);
    turn.stepAside();
    if (!dryRun) await untilGone(member, resource, live, context);
  }

  if (candidates.length > 0) await walk(removalOrder(candidates), { visit }, context);
  return deleted;
}
