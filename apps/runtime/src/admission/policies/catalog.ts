import { splitApiVersion } from "@slipway/client";
import type { Engine } from "../../engine/engine.js";
import { parsed } from "../../engine/state/parsed.js";
import type { StoredObject } from "../../engine/stored-object.js";
import type {
  ParamKind,
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../../structs/generated/types.js";
import type { Facts } from "../attributes.js";
import { selects, versionFor } from "../matching.js";
import { type Snapshot, snapshotOf } from "../snapshot.js";

export const POLICY_STORAGES = [
  "validatingadmissionpolicies.admissionregistration.k8s.io",
  "validatingadmissionpolicybindings.admissionregistration.k8s.io",
] as const;

type Misconfigured = Readonly<{ of: "policy" | "binding"; error: string }>;

/** The policies that may concern a write, as a worker is told of them. */
export type PolicyInput = Readonly<{
  snapshot: Snapshot;
  /** Indexes into the snapshot. `params` index `parameters`, where -1 stands for null. */
  bound: readonly Readonly<{ policy: number; binding: number; params: number[] | Misconfigured }>[];
  parameters: readonly string[];
}>;

/** The stored policies with their bindings, at one moment. */
export class PolicyCatalog {
  readonly usesAuthorizer: boolean;
  readonly #engine: Engine;
  readonly #snapshot: Snapshot;
  readonly #pairs;

  constructor(engine: Engine) {
    const [policies = [], bindings = []] = POLICY_STORAGES.map((it) =>
      engine.state.collection(it).all(),
    );
    this.#engine = engine;
    this.#snapshot = snapshotOf([...policies, ...bindings]);
    this.usesAuthorizer = policies.some(({ json }) => json.includes("authorizer"));
    const indexes = new Map(policies.map(({ name }, index) => [name, index]));
    const pairs = bindings.flatMap((stored, index) => {
      const { policyName = "", paramRef } = parsed<ValidatingAdmissionPolicyBinding>(stored).spec;
      const policy = indexes.get(policyName);
      if (policy === undefined) return [];
      const { spec } = parsed<ValidatingAdmissionPolicy>(policies[policy] as StoredObject);
      return [{ policy, binding: policies.length + index, spec, paramRef }];
    });
    this.#pairs = pairs.sort((a, b) => a.policy - b.policy);
  }

  get isEmpty(): boolean {
    return this.#pairs.length === 0;
  }

  /** Undefined if no policy's rules name the resource. The worker does the rest of the matching. */
  inputFor(facts: Facts): PolicyInput | undefined {
    const pairs = this.#pairs.filter(({ spec: { matchConstraints: match } }) =>
      versionFor(match?.resourceRules, match?.matchPolicy, facts),
    );
    if (pairs.length === 0) return undefined;
    const indexes = new Map<StoredObject, number>();
    const indexOf = (object: StoredObject): number => {
      if (!indexes.has(object)) indexes.set(object, indexes.size);
      return indexes.get(object) as number;
    };
    const bound = pairs.map(({ policy, binding, spec, paramRef }) => {
      const found = spec.paramKind && this.#findParams(spec.paramKind, paramRef, facts.namespace);
      return {
        policy,
        binding,
        params: Array.isArray(found) ? found.map(indexOf) : (found ?? [-1]),
      };
    });
    return {
      snapshot: this.#snapshot,
      bound,
      parameters: [...indexes.keys()].map(({ json }) => json),
    };
  }

  #findParams(
    { apiVersion = "", kind }: ParamKind,
    reference: ParamRef | undefined,
    requestNamespace: string,
  ): StoredObject[] | Misconfigured | undefined {
    const { catalog, state } = this.#engine;
    const resource = catalog.findType(apiVersion, kind ?? "")?.resource;
    if (!resource) {
      const { group, version } = splitApiVersion(apiVersion);
      return {
        of: "policy",
        error: `failed to find resource referenced by paramKind: '${group}/${version}, Kind=${kind}'`,
      };
    }
    if (!reference) return undefined;
    const refuse = (error: string): Misconfigured => ({ of: "binding", error });
    const namespace = resource.namespaced ? reference.namespace || requestNamespace : "";
    if (resource.namespaced && namespace === "") {
      return refuse(
        "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
      );
    }
    if (!resource.namespaced && reference.namespace) {
      return refuse("paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
    }
    const { name, selector, parameterNotFoundAction } = reference;
    const collection = state.collection(resource.storage);
    const inScope = () => (namespace ? collection.inNamespace(namespace) : collection.all());
    const found = name
      ? [state.get(resource.storage, { namespace, name }) ?? []].flat()
      : inScope().filter(({ labels }) => selects(selector, labels));
    if (found.length > 0 || parameterNotFoundAction !== "Deny") return found;
    return refuse("no params found for policy binding with `Deny` parameterNotFoundAction");
  }
}
