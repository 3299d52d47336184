import type { Cluster, KubeObject } from "@slipway/client";

/** An in-memory cluster for trying writes out. Nothing in it is ever collected or simulated. */
export interface ScratchCluster {
  readonly cluster: Cluster;
  /**
   * Stores objects read from another cluster as they are, with their uid, status and managed fields.
   * CRDs go first, missing namespaces are created, and objects of unknown kinds are left out.
   */
  seed(objects: readonly KubeObject[]): Promise<void>;
  close(): Promise<void>;
}

/** One with the controllers of a whole cluster, on virtual time. It calls no webhook. */
export interface RehearsalCluster extends ScratchCluster {
  /** Starts the controllers. Without Nodes, every Pod that is admitted runs. */
  start(options: Readonly<{ hasNodes: boolean }>): Promise<void>;
  /** In epoch milliseconds. */
  now(): number;
  /** Lets the controllers finish what they have to do, now and within that time. */
  advance(durationMs: number, signal: AbortSignal): Promise<void>;
}
