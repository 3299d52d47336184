import { apiVersionOf } from "@slipway/client";
import { RBAC_STORAGES } from "../auth/rbac.js";
import type { ApiSettings } from "../conventions/api-settings.js";
import { type Endpoint, NAMESPACE_STORAGE } from "../engine/catalog.js";
import type { Engine } from "../engine/engine.js";
import type { Admission, Converter, Review, Transition, WriteCall } from "../engine/hooks.js";
import { derived, parsed } from "../engine/state/parsed.js";
import type { StoredObject } from "../engine/stored-object.js";
import { apiTasks, kindRef } from "../engine/task-client.js";
import type { Pool, Tasks } from "../pool/pool.js";
import type { MutatingWebhook, MutatingWebhookConfiguration } from "../structs/generated/types.js";
import type { Operation, Version } from "./attributes.js";
import { selects, versionFor } from "./matching.js";
import { checkOwnerPermissions } from "./owner-permissions.js";
import type { Situation } from "./plugins/plugin.js";
import { PLUGINS } from "./plugins/table.js";
import { POLICY_STORAGES, PolicyCatalog } from "./policies/catalog.js";
import { PodLimit } from "./quota/pod-limit.js";
import { type QuotaOptions, Quotas } from "./quota/quotas.js";
import { type Snapshot, snapshotOf } from "./snapshot.js";
import type * as tasks from "./tasks.js";
import { conversionOf } from "./webhooks/conversion.js";
import { Transport, type TransportOptions } from "./webhooks/transport.js";
import { type Matched, WebhookReview } from "./webhooks/webhook-review.js";

/** No policy or webhook sees its objects, so a broken one can always be removed. */
const EXEMPT_GROUP = "admissionregistration.k8s.io";
const WEBHOOK_PLUGINS = [
  ["MutatingAdmissionWebhook", `mutatingwebhookconfigurations.${EXEMPT_GROUP}`],
  ["ValidatingAdmissionWebhook", `validatingwebhookconfigurations.${EXEMPT_GROUP}`],
] as const;
/** Each with its index in the table. Most kinds have none. */
const PLUGINS_BY_STORAGE = new Map(
  PLUGINS.flatMap(({ storages }) => storages).map((storage) => {
    return [storage, [...PLUGINS.entries()].filter(([, it]) => it.storages.includes(storage))];
  }),
);
const WEBHOOK_STORAGES = WEBHOOK_PLUGINS.map(([, storage]) => storage);

export type AdmissionOptions = TransportOptions &
  QuotaOptions &
  Readonly<{
    pool: Pool;
    plugins: ApiSettings["plugins"];
    /** It has the controllers of a cluster. */
    isWholeCluster: boolean;
    /** The roles and bindings that count, each as JSON text. */
    roles(): readonly Readonly<{ json: string }>[];
    /** Lowers the limit on the Pods of a whole cluster. */
    maxPods?: number;
  }>;

/** Finds what has a part in a write, and gathers what a worker needs to run it. */
export class AdmissionChain implements Admission {
  readonly #engine: Engine;
  readonly #tasks: Tasks<typeof tasks>;
  readonly #transport: Transport;
  readonly #quotas: Quotas | undefined;
  readonly #plugins: ApiSettings["plugins"];
  readonly #isWholeCluster: boolean;
  readonly #podLimit: PodLimit | undefined;
  readonly #policies: () => PolicyCatalog;
  readonly #roles: () => Snapshot;
  /** The mutating ones, then the validating ones, in the order of their configurations' names. */
  readonly #webhooks: () => MutatingWebhook[][];

  constructor(engine: Engine, options: AdmissionOptions) {
    const { state } = engine;
    const all = (storage: string) => state.collection(storage).all();
    this.#engine = engine;
    this.#tasks = apiTasks(options.pool.tasks<typeof tasks>("admission"));
    this.#transport = new Transport(options);
    this.#plugins = options.plugins;
    if (this.#plugins.ResourceQuota) this.#quotas = new Quotas(engine, options);
    this.#isWholeCluster = options.isWholeCluster;
    if (this.#isWholeCluster) this.#podLimit = new PodLimit(state, options.maxPods);
    this.#policies = derived(state, POLICY_STORAGES, () => new PolicyCatalog(engine));
    this.#roles = derived(state, RBAC_STORAGES, () => snapshotOf(options.roles()));
    this.#webhooks = derived(state, WEBHOOK_STORAGES, () =>
      WEBHOOK_PLUGINS.map(([name, storage]) =>
        (this.#plugins[name] ? all(storage) : []).flatMap(
          (it) => parsed<MutatingWebhookConfiguration>(it).webhooks ?? [],
        ),
      ),
    );
  }

  readonly converterFor = (endpoint: Endpoint): Converter | undefined => {
    const conversion = conversionOf(endpoint, this.#transport);
    return typeof conversion === "function" ? conversion : undefined;
  };

  callsOut(call: WriteCall): boolean {
    if (this.#webhooks().every(({ length }) => length === 0)) return false;
    const matched = this.#matchWebhooks(this.#situation(call)).flat();
    return matched.some(
      ({ webhook }) => typeof this.#transport.locate(webhook.clientConfig) !== "string",
    );
  }

  review(call: WriteCall): Review | undefined {
    if (call.request.verb === "restore") return undefined;
    if (this.#isUnconcerned(call.endpoint)) return undefined;
    const situation = this.#situation(call);
    const { resource } = call.endpoint;
    const plugins = this.#matchPlugins(situation, call);
    const hasPolicies = this.#plugins.ValidatingAdmissionPolicy && resource.group !== EXEMPT_GROUP;
    const policies = hasPolicies ? this.#policies().inputFor(situation.facts) : undefined;
    const [mutating = [], validating = []] = this.#matchWebhooks(situation);
    const webhooks = [...mutating, ...validating];
    const conversion = conversionOf(call.endpoint, this.#transport);
    const skipped =
      typeof conversion === "string" && apiVersionOf(resource) !== resource.storedAs
        ? [conversion]
        : [];
    if (!policies && plugins.length + webhooks.length + skipped.length === 0) return undefined;

    const readsRoles =
      plugins.some(({ index }) => PLUGINS[index]?.readsRoles) ||
      (policies && this.#policies().usesAuthorizer) ||
      webhooks.some(({ webhook }) =>
        webhook.matchConditions?.some((it) => it.expression.includes("authorizer")),
      );
    const facts = readsRoles ? { ...situation.facts, rbac: this.#roles() } : situation.facts;
    const tasks = this.#tasks;
    return {
      decide: async (task, bytes) => {
        const input = { task, facts, plugins, policies };
        const parts = {
          input,
          bytes,
          tasks,
          transport: this.#transport,
          convert: this.converterFor(call.endpoint),
        };
        const outcome = await (webhooks.length > 0
          ? new WebhookReview(parts).decide(mutating, validating)
          : tasks("review", { ...input, part: "whole", reports: false }, bytes));
        outcome.warnings.push(...skipped);
        return outcome;
      },
    };
  }

  checkCommit(call: WriteCall, transition: Transition): void {
    if (this.#plugins.OwnerReferencesPermissionEnforcement) {
      const { catalog, hooks } = this.#engine;
      checkOwnerPermissions(call, transition, catalog, (info) => hooks.access.allows(info));
    }
    this.#quotas?.check(call, transition);
    this.#podLimit?.check(call, transition);
  }

  committing(call: WriteCall, transition: Transition): Promise<void> | undefined {
    this.#podLimit?.count(call, transition);
    return this.#quotas?.count(call, transition);
  }

  /** The usual case, which is told without gathering the facts of the request. */
  #isUnconcerned({ resource, crd }: Endpoint): boolean {
    const hasWebhooks = this.#webhooks().some(({ length }) => length > 0);
    return (
      !crd && !hasWebhooks && !PLUGINS_BY_STORAGE.has(resource.storage) && this.#policies().isEmpty
    );
  }

  #situation({ endpoint, request, user }: WriteCall): Situation {
    const { state, catalog } = this.#engine;
    const { storage } = endpoint.resource;
    const { namespace, verb } = request;
    let operation: Operation =
      verb === "create" || !state.get(storage, request) ? "CREATE" : "UPDATE";
    if (verb === "delete") operation = "DELETE";
    const home = namespace
      ? state.latest(NAMESPACE_STORAGE, { namespace: "", name: namespace })
      : undefined;
    const facts = {
      operation,
      versions: catalog.equivalents(endpoint).map(versionOf) as [Version, ...Version[]],
      storage,
      subresource: ("subresource" in request && request.subresource) || "",
      namespace,
      user,
      isWholeCluster: this.#isWholeCluster,
      namespaceObject: home?.json,
      rbac: undefined,
    };
    return { facts, namespaceLabels: home?.labels ?? {} };
  }

  #matchPlugins({ facts, namespaceLabels }: Situation, { request }: WriteCall) {
    const { storage, operation, subresource, namespace } = facts;
    const matched: { index: number; others: Map<string, string> }[] = [];
    for (const [index, plugin] of PLUGINS_BY_STORAGE.get(storage) ?? []) {
      const { name, operations, subresources = [""], reads } = plugin;
      if (!operations.includes(operation) || !subresources.includes(subresource)) continue;
      if (name && !this.#plugins[name]) continue;
      const others = reads
        ? this.#read(reads, storage === NAMESPACE_STORAGE ? request.name : namespace)
        : [];
      if (plugin.isIdle?.({ facts, namespaceLabels, others: others.length })) continue;
      matched.push({ index, others: new Map(others.map(({ name, json }) => [name, json])) });
    }
    return matched;
  }

  #read(storage: string, namespace: string): StoredObject[] {
    const { state, catalog } = this.#engine;
    const collection = state.collection(storage);
    const isNamespaced = catalog.forStorage(storage)?.resource.namespaced;
    return isNamespaced ? collection.inNamespace(namespace) : collection.all();
  }

  /** By their rules and namespace selectors. The rest needs the object, and so a worker. */
  #matchWebhooks({ facts, namespaceLabels }: Situation): Matched[][] {
    if (facts.versions[0].group === EXEMPT_GROUP) return [];
    return this.#webhooks().map((webhooks) =>
      webhooks.flatMap((webhook) => {
        const version = versionFor(webhook.rules, webhook.matchPolicy, facts);
        const isSelected =
          facts.namespace === "" || selects(webhook.namespaceSelector, namespaceLabels);
        return version && isSelected ? [{ webhook, version }] : [];
      }),
    );
  }
}

const versions = new WeakMap<Endpoint, Version>();

function versionOf(endpoint: Endpoint): Version {
  const version = versions.get(endpoint) ?? {
    ...kindRef(endpoint),
    plural: endpoint.resource.plural,
  };
  versions.set(endpoint, version);
  return version;
}
