import { apiVersionOf, type Cluster, type KubeObject } from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { qualified } from "../../conventions/resources.js";
import { inParallel } from "../../pool/in-parallel.js";
import { callsAbout, type Journal } from "../journal.js";
import {
  definedType,
  failure,
  type Identity,
  idOf,
  type Member,
  memberOf,
  parseId,
} from "../objects/member.js";
import type { Verdict } from "../report.js";
import type { Catalog } from "../target/catalog.js";
import { LiveReader, type ReadContext } from "../target/live-reader.js";
import { unlessDenied } from "../target/schema-sources.js";
import { type ExplainContext, explain } from "../walk/explain.js";

/** An object to delete. It has `live` if it is there, `unread` if that is not known, and else neither. */
export type Candidate = Member & Readonly<{ live?: KubeObject; unread?: Verdict }>;

export type CandidateContext = ReadContext &
  ExplainContext &
  Readonly<{ catalog: Catalog; journal: Journal }>;

/** A member that is known only by its identity, as in a record. */
export function memberAt(identity: Identity, catalog: Catalog): Member {
  const { group, kind, namespace, name } = identity;
  const resource = catalog.findPreferred(group, kind);
  const apiVersion = resource ? apiVersionOf(resource) : `${group}/`;
  const metadata = { namespace: resource?.namespaced === false ? "" : namespace, name };
  return { ...memberOf({ apiVersion, kind, metadata }, resource), id: idOf(identity) };
}

/** Reads the objects that a record lists, as the target serves their kinds now. */
export async function readRecorded(
  ids: readonly string[],
  context: CandidateContext,
): Promise<Candidate[]> {
  if (ids.length === 0) return [];
  await context.catalog.refresh();
  return readCandidates(
    ids.map((id) => memberAt(parseId(id), context.catalog)),
    context,
  );
}

export async function readCandidates(
  members: readonly Member[],
  context: CandidateContext,
): Promise<Candidate[]> {
  const reader = new LiveReader(members, context);
  let defined: Promise<ReadonlySet<string> | undefined> | undefined;

  /** A kind that is not served has no objects, unless discovery failed on it or its CRD is still there. */
  async function whyUnknown(member: Member): Promise<Verdict | undefined> {
    const { group, kind } = parseId(member.id);
    const doubt = context.catalog.doubtAbout(group);
    if (doubt) return failure(member, [], doubt);
    // A CRD's group has a dot.
    if (!group.includes(".")) return undefined;
    defined ??= definedTypes(context.cluster, context).catch(unlessDenied);
    const types = await defined;
    if (!types) {
      return {
        outcome: "kept",
        message:
          "its kind is not served, and whether it is gone cannot be told without listing CRDs",
      };
    }
    const why =
      "its CRD serves no version, so it cannot be read or deleted. Serve one, and run this again";
    return types.has(qualified(kind, group)) ? failure(member, [], why) : undefined;
  }

  async function read(member: Member): Promise<Candidate> {
    const { resource, ref } = member;
    try {
      if (!resource) return { ...member, unread: await whyUnknown(member) };
      const live = await reader.read(resource, ref, callsAbout(member, context));
      // A manifest states the order. Without one, the live object's annotations do.
      return { ...member, object: member.manifest ? member.object : (live ?? member.object), live };
    } catch (error) {
      return { ...member, unread: await explain(error, member, context) };
    }
  }
  return inParallel(members, read);
}

/** A page at a time, since the CRDs of a cluster can add up to hundreds of megabytes. */
async function definedTypes(cluster: Cluster, { calls }: ReadContext): Promise<Set<string>> {
  const types = new Set<string>();
  for await (const { items } of cluster.pages(CustomResourceDefinition, { ...calls, limit: 50 })) {
    for (const object of items) types.add(definedType({ object }));
  }
  return types;
}
