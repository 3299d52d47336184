import { hasReason } from "../../cluster/api-error.js";
import { inParallel } from "../../cluster/in-parallel.js";
import type { KubeObject } from "../../cluster/object.js";
import { apiVersionOf, type Resource } from "../../cluster/resource.js";
import { callsAbout } from "../journal.js";
import {
  failure,
  type Identity,
  idOf,
  type Member,
  memberOf,
  namespaceId,
  parseId,
} from "../objects/member.js";
import { removalOrder } from "../order/order.js";
import { isFailure, type Verdict } from "../report.js";
import type { Run } from "../run.js";
import { untilGone } from "../wait/until-gone.js";
import { explain } from "../walk/explain.js";
import { type Turn, walk } from "../walk/walk.js";
import { hasLeft, type Rules, reasonToKeep, Survivors } from "./protection.js";

const MAX_ATTEMPTS = 8;

/** An object to delete, with its `live` state, unless it could not be read or is not there. */
export type Candidate = Member & Readonly<{ live?: KubeObject; unread?: Verdict }>;

export type Removal = Rules &
  Readonly<{
    dryRun?: boolean;
    /** Objects that the rollout goes on with. */
    staying?: readonly Member[];
    /** Where the record is. That Namespace goes last, and only if the record is not needed. */
    recordNamespace?: string;
  }>;

/** A member that is known only by its id, as in a record. */
export function memberAt(identity: Identity, { catalog }: Run): Member {
  const { group, kind, namespace, name } = identity;
  const resource = catalog.findPreferred(group, kind);
  const apiVersion = resource ? apiVersionOf(resource) : `${group}/`;
  const metadata = { namespace: resource?.namespaced === false ? "" : namespace, name };
  return { ...memberOf({ apiVersion, kind, metadata }, resource), id: idOf(identity) };
}

/** Reads each member. A kind that is not served has no objects, unless discovery failed on it. */
export async function readCandidates(members: readonly Member[], run: Run): Promise<Candidate[]> {
  async function read(member: Member): Promise<Candidate> {
    const { resource, ref, id } = member;
    if (!resource) {
      const doubt = run.catalog.doubtAbout(parseId(id).group);
      return doubt ? { ...member, unread: failure(member, [], doubt) } : member;
    }
    try {
      const live = await run.reader.read(resource, ref, callsAbout(member, run));
      // A manifest states the order. Without one, the live object's annotations do.
      return { ...member, object: member.manifest ? member.object : (live ?? member.object), live };
    } catch (error) {
      return { ...member, unread: await explain(error, member, run) };
    }
  }
  run.reader.expect(members);
  return inParallel(members, read);
}

/** Deletes in reverse order, and gives the ids that the rollout has no more to do with. */
export async function remove(candidates: readonly Candidate[], removal: Removal, run: Run) {
  const released = new Set<string>();
  const survivors = new Survivors();
  for (const member of removal.staying ?? []) survivors.add(member);

  async function visit(candidate: Candidate, turn: Turn): Promise<Verdict> {
    const { resource, unread } = candidate;
    if (unread) return unread;
    if (!resource || !candidate.live) return { outcome: "unchanged", message: "it is not there" };
    let live: KubeObject | undefined = candidate.live;
    for (let attempts = 1; live; attempts++) {
      const message = reasonToKeep(candidate, live, removal) ?? survivors.reasonToKeep(candidate);
      if (message) {
        if (hasLeft(live, removal)) released.add(candidate.id);
        if (mustOutlive(candidate, live, removal)) survivors.add(candidate);
        return { outcome: "kept", message };
      }
      try {
        await destroy(candidate, resource, live, turn);
        break;
      } catch (error) {
        if (!hasReason(error, "Conflict", "NotFound") || attempts === MAX_ATTEMPTS) throw error;
        live = await run.cluster.get(resource, candidate.ref, callsAbout(candidate, run));
      }
    }
    released.add(candidate.id);
    return { outcome: "deleted" };
  }

  /** The preconditions make sure that what is deleted is what was judged. */
  async function destroy(member: Member, resource: Resource, live: KubeObject, turn: Turn) {
    const { uid, resourceVersion, deletionTimestamp } = live.metadata;
    const { dryRun } = removal;
    const options = { ...callsAbout(member, run), dryRun, preconditions: { uid, resourceVersion } };
    if (!deletionTimestamp) await run.cluster.delete(resource, member.ref, options);
    turn.stepAside();
    if (!dryRun) await untilGone(member, resource, live, run);
  }

  const home = candidates.find(({ id }) => id === namespaceId(removal.recordNamespace ?? ""));
  const firstResult = run.journal.results.length;
  await walk(removalOrder(candidates.filter((it) => it !== home)), run, visit);
  if (!home) return released;
  const hasFailed = run.journal.results.slice(firstResult).some(isFailure);
  if (hasFailed || removal.staying?.length) survivors.addRecord(home.ref.name);
  await walk(removalOrder([home]), run, visit);
  return released;
}

/** Whether an object that is kept also keeps its Namespace and CRD. */
function mustOutlive(member: Member, live: KubeObject, rules: Rules): boolean {
  return reasonToKeep(member, live, { ...rules, deleteData: true }) !== undefined;
}
