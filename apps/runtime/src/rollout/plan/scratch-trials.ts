import { hasReason, type KubeObject } from "@slipway/client";
import { Namespace } from "@slipway/client/kinds";
import { isCrd } from "../../conventions/resources.js";
import { valueAt } from "../../conventions/value-at.js";
import { callsAbout } from "../journal.js";
import { isBuiltin, type SchemaSources } from "../target/schema-sources.js";
import { converge } from "../write/converge.js";
import type { Converged, Step } from "../write/step.js";
import {
  decidesAdmission,
  isPolicy,
  parameterKinds,
  readClusterWide,
  readNamespace,
  type Source,
} from "./admission-objects.js";
import type { ScratchCluster } from "./scratch-cluster.js";

/** Tries objects out on a scratch cluster, which is opened when it is first needed. */
export class ScratchTrials {
  readonly #open: () => Promise<ScratchCluster>;
  readonly #schemas: SchemaSources;
  #scratch: Promise<ScratchCluster> | undefined;
  /** What has been seeded, or is being. */
  readonly #staged = new Map<string, Promise<void>>();

  readonly #source: Source;
  /** The input's policies and bindings, with their parameters and the CRDs of those. */
  readonly #policies: KubeObject[];
  /** What the plan has so far made of the input's Namespaces, limits, quotas and classes. */
  readonly #planned: KubeObject[] = [];

  constructor(
    open: () => Promise<ScratchCluster>,
    source: Source & { schemas: SchemaSources },
    input: readonly KubeObject[],
  ) {
    this.#open = open;
    this.#schemas = source.schemas;
    this.#source = source;
    const kinds = new Set(parameterKinds(input).map(([, kind]) => kind));
    const isParameter = (it: KubeObject) =>
      kinds.has(isCrd(it) ? String(valueAt(it, "spec", "names", "kind")) : it.kind);
    this.#policies = input.filter((it) => isPolicy(it) || isParameter(it));
  }

  /** Whether a policy of the input, which the target may not have yet, could refuse the object. */
  mayBeRefused(object: KubeObject): boolean {
    return this.#policies.length > 0 && !this.#policies.includes(object);
  }

  /** Takes note of an object as the plan would leave it. */
  learn(object: KubeObject): void {
    if (decidesAdmission(object) && !isPolicy(object)) this.#planned.push(object);
  }

  /** False for a kind of an aggregated API, or one whose CRD the user may not read. */
  async canStage({ resource }: Step): Promise<boolean> {
    return isBuiltin(resource) || (await this.#schemas.crdOf(resource)) !== undefined;
  }

  async attempt(step: Step, live: KubeObject | undefined): Promise<Converged> {
    const { item, resource, context } = step;
    this.#scratch ??= this.#openWithPolicies();
    const scratch = await this.#scratch;
    const crd = isBuiltin(resource) ? undefined : await this.#schemas.crdOf(resource);
    if (crd) await this.#once(`crd/${crd.metadata.name}`, () => scratch.seed([crd]));
    if (resource.namespaced) {
      const { namespace } = item.ref;
      await this.#once(`home/${namespace}`, () => this.#stageNamespace(scratch, namespace));
    }
    await this.#stagePlanned(scratch);
    if (live) await scratch.seed([{ ...live, apiVersion: item.ref.apiVersion }]);
    // Read back, it has the defaults of a CRD that is about to change, as it will on the target.
    const { cluster } = scratch;
    const staged = live && (await cluster.get(resource, item.ref, callsAbout(item, context)));
    return converge({ ...step, context: { ...context, cluster }, mode: "scratch" }, staged);
  }

  async close(): Promise<void> {
    await (await this.#scratch)?.close();
  }

  async #openWithPolicies(): Promise<ScratchCluster> {
    const existing = await readClusterWide(this.#source, this.#policies);
    const scratch = await this.#open();
    for (const objects of [existing, this.#policies]) {
      // A malformed object of the input is reported when its own turn comes.
      await scratch.seed(objects).catch((error) => {
        if (!hasReason(error, "BadRequest")) throw error;
      });
    }
    return scratch;
  }

  async #stageNamespace(scratch: ScratchCluster, name: string): Promise<void> {
    const metadata = { name };
    await scratch.seed([{ apiVersion: "v1", kind: Namespace.kind, metadata }]);
    await scratch.seed(await readNamespace(this.#source, name));
  }

  /** Each is laid over what the target has in its namespace. */
  async #stagePlanned(scratch: ScratchCluster): Promise<void> {
    for (const object of this.#planned) {
      const {
        kind,
        metadata: { namespace = "", name = "" },
      } = object;
      const home = kind === Namespace.kind ? name : namespace;
      if (home) await this.#once(`home/${home}`, () => this.#stageNamespace(scratch, home));
      await this.#once(`planned/${kind}/${namespace}/${name}`, () => scratch.seed([object]));
    }
  }

  #once(key: string, stage: () => Promise<void>): Promise<void> {
    const staged = this.#staged.get(key) ?? stage();
    this.#staged.set(key, staged);
    return staged;
  }
}
