import type { KubeObject, Resource } from "@slipway/client";
import type { Item } from "../objects/member.js";
import type { ConflictPolicy, Verdict } from "../report.js";
import type { Merger } from "../target/merger.js";
import type { Attendant } from "../traits/types.js";
import type { WaitContext } from "../wait/context.js";

/** What holds for every write of one pass. */
export type WritePolicy = Readonly<{
  fieldManager: string;
  /** The rollout's annotation, if it has a name. */
  stamp?: string;
  onConflict: ConflictPolicy;
  adopt: readonly string[];
  deleteData?: boolean;
  /** Takes back the fields that kubectl has changed. */
  repairs?: boolean;
  /** Awaited before each attempt at a write that is stored. */
  beforeWrite?: () => Promise<void>;
  /** By type. */
  attendants: ReadonlyMap<string, Attendant>;
}>;

/** Its cluster is the target, or a scratch cluster that stands in for it. */
export type WriteContext = WaitContext & Readonly<{ merger: Merger }>;

export type Step = Readonly<{
  item: Item;
  resource: Resource;
  /** `scratch` is a dry run on a scratch cluster, where adopting fields first does no harm. */
  mode: "write" | "dry-run" | "scratch";
  policy: WritePolicy;
  context: WriteContext;
}>;

export type Converged = Readonly<{
  verdict: Verdict;
  /** What was applied, or would have been. */
  config: KubeObject;
  before?: KubeObject;
  /** The object as the cluster has it now, or said that it would. */
  after?: KubeObject;
}>;
