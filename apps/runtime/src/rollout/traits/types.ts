import type { Cluster, KubeObject } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Readiness } from "../../readiness/verdict.js";
import type { Journal } from "../journal.js";
import type { Edge } from "../objects/edge.js";
import type { Item, Member } from "../objects/member.js";
import type { Verdict } from "../report.js";
import type { Catalog } from "../target/catalog.js";

/** How the objects of one kind differ from any other's. */
export type Traits = Readonly<{
  /** Deleting one loses more than the object, so it takes `--delete-data`. */
  holdsData?: true;
  /** Gives a function for the edges between one of them and the rest. */
  edges?: <M extends Member>(members: ReadonlyMap<string, M>) => (member: M) => Edge<M>[];
  /** Objects of one lane are written one at a time, in the order of the plan. */
  laneOf?: (member: Member) => string;
  /** Said when one of them was not ready, which stopped the prune of another. */
  adviceIfUnpruned?: string;
  /** Called before the first write of a pass, with all of its objects. */
  attend?: (items: readonly Item[], context: AttendantContext) => Promise<Attendant>;
}>;

export type AttendantContext = Readonly<{
  cluster: Cluster;
  catalog: Catalog;
  clock: Clock;
  signal: AbortSignal;
  journal: Journal;
  manager: string;
  /** The objects that others will wait for. */
  prerequisites: ReadonlySet<Item>;
}>;

/** Sees the objects of one kind through one pass. */
export type Attendant = Readonly<{
  /** The configuration that the live object should match. */
  desired?(item: Item, config: KubeObject, live: KubeObject | undefined): KubeObject;
  /** The configuration to send, once a write is due. */
  sent?(config: KubeObject, live: KubeObject): KubeObject;
  onWrite?(item: Item, writing: Promise<Readonly<{ verdict: Verdict }>>): void;
  /** May turn a failure into a wait, where the controller is about to answer again. */
  reconsider?(item: Item, object: KubeObject): Promise<Readiness | undefined>;
}>;
