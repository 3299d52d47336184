import type { ScratchCluster } from "../../cluster/cluster.js";
import type { KubeObject } from "../../cluster/object.js";
import { NAMESPACES } from "../../cluster/resource.js";
import { callsAbout } from "../journal.js";
import { isBuiltin } from "../target/schema-sources.js";
import { type Converged, converge, type Step } from "../write/converge.js";

/** Tries objects out on a scratch cluster, which is opened when it is first needed. */
export class Rehearsals {
  readonly #open: () => Promise<ScratchCluster>;
  #scratch: Promise<ScratchCluster> | undefined;
  /** The CRDs and Namespaces that are there, by kind and name. */
  readonly #staged = new Map<string, Promise<void>>();

  constructor(open: () => Promise<ScratchCluster>) {
    this.#open = open;
  }

  /** False for a kind of an aggregated API, or one whose CRD the user may not read. */
  async canStage({ resource, run }: Step): Promise<boolean> {
    return isBuiltin(resource) || (await run.schemas.crdOf(resource)) !== undefined;
  }

  async rehearse(step: Step, live: KubeObject | undefined): Promise<Converged> {
    const { item, resource, run } = step;
    this.#scratch ??= this.#open();
    const scratch = await this.#scratch;
    const crd = isBuiltin(resource) ? undefined : await run.schemas.crdOf(resource);
    if (crd) await this.#stage(scratch, crd);
    if (resource.namespaced) {
      const metadata = { name: item.ref.namespace };
      await this.#stage(scratch, { apiVersion: "v1", kind: NAMESPACES.kind, metadata });
    }
    if (live) await scratch.seed([{ ...live, apiVersion: item.ref.apiVersion }]);
    // Read back, it has the defaults of a CRD that is about to change, as it will on the target.
    const { cluster } = scratch;
    const staged = live && (await cluster.get(resource, item.ref, callsAbout(item, run)));
    return converge({ ...step, cluster, mode: "rehearse" }, staged);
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
