import type { KubeObject } from "@slipway/client";
import { Namespace } from "@slipway/client/kinds";
import { callsAbout } from "../journal.js";
import { isBuiltin, type SchemaSources } from "../target/schema-sources.js";
import { converge } from "../write/converge.js";
import type { Converged, Step } from "../write/step.js";
import type { ScratchCluster } from "./scratch-cluster.js";

/** Tries objects out on a scratch cluster, which is opened when it is first needed. */
export class Rehearsals {
  readonly #open: () => Promise<ScratchCluster>;
  readonly #schemas: SchemaSources;
  #scratch: Promise<ScratchCluster> | undefined;
  /** The CRDs and Namespaces that are there, by kind and name. */
  readonly #staged = new Map<string, Promise<void>>();

  constructor(open: () => Promise<ScratchCluster>, schemas: SchemaSources) {
    this.#open = open;
    this.#schemas = schemas;
  }

  /** False for a kind of an aggregated API, or one whose CRD the user may not read. */
  async canStage({ resource }: Step): Promise<boolean> {
    return isBuiltin(resource) || (await this.#schemas.crdOf(resource)) !== undefined;
  }

  async rehearse(step: Step, live: KubeObject | undefined): Promise<Converged> {
    const { item, resource, context } = step;
    this.#scratch ??= this.#open();
    const scratch = await this.#scratch;
    const crd = isBuiltin(resource) ? undefined : await this.#schemas.crdOf(resource);
    if (crd) await this.#stage(scratch, crd);
    if (resource.namespaced) {
      const metadata = { name: item.ref.namespace };
      await this.#stage(scratch, { apiVersion: "v1", kind: Namespace.kind, metadata });
    }
    if (live) await scratch.seed([{ ...live, apiVersion: item.ref.apiVersion }]);
    // Read back, it has the defaults of a CRD that is about to change, as it will on the target.
    const { cluster } = scratch;
    const staged = live && (await cluster.get(resource, item.ref, callsAbout(item, context)));
    return converge({ ...step, context: { ...context, cluster }, mode: "rehearse" }, staged);
  }

  async close(): Promise<void> {
    await (await this.#scratch)?.close();
  }

  #stage(scratch: ScratchCluster, object: KubeObject): Promise<void> {
    const key = `${object.kind}/${object.metadata.name}`;
    const staged = this.#staged.get(key) ?? scratch.seed([object]);
    this.#staged.set(key, staged);
    return staged;
  }
}
