import { type KubeObject, keyOf, type ObjectName } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { type Amounts, addTo, amountsOf, raiseTo, show, ZERO } from "../../conventions/amounts.js";
import { forbidden } from "../../conventions/api-errors.js";
import { SYSTEM } from "../../conventions/request-info.js";
import type { Engine } from "../../engine/engine.js";
import type { Transition, WriteCall } from "../../engine/hooks.js";
import { KeyLocks } from "../../engine/state/key-locks.js";
import { parsed } from "../../engine/state/parsed.js";
import type { StoredObject } from "../../engine/stored-object.js";
import type { Pod, ResourceQuota } from "../../structs/generated/types.js";
import { isInScope, storageFor, unspecified, usageOf } from "./usage.js";

const QUOTAS = "resourcequotas";

/** One quota, with what is used of it, uncommitted writes included. */
type Ledger = Readonly<{
  name: ObjectName;
  quota: ResourceQuota;
  hard: Amounts;
  storages: Set<string>;
  used: Amounts;
}>;

/** Who keeps the status of a quota. */
export type QuotaKeeping =
  /** It is counted from the objects. */
  | "counted"
  /** Also counted, and put right whenever someone overwrites it, as a cluster's controller would. */
  | "enforced"
  /** A partial copy lacks objects, so it trusts the status where that is higher, and never writes it. */
  | "copied"
  /** As on an API server alone: only what the status states is limited, and its usage only rises. */
  | "stated";

export type QuotaOptions = Readonly<{
  quotas: QuotaKeeping;
  onError?: (error: unknown, key: string) => void;
}>;

/** Counts on the main thread, in step with commits, so that racing writes cannot pass a quota. */
export class Quotas {
  readonly #engine: Engine;
  readonly #options: QuotaOptions;
  /** By namespace. Counted on first use, and again when one of its quotas changes. */
  readonly #ledgers = new Map<string, Ledger[]>();
  /** By quota: the usage in its restored status that no object here accounts for. */
  readonly #unseen = new Map<string, Amounts>();
  readonly #reporting = new KeyLocks();
  /** The status writes that have yet to start, which later changes can share. */
  readonly #queued = new Map<string, Promise<void>>();

  constructor(engine: Engine, options: QuotaOptions) {
    this.#engine = engine;
    this.#options = options;
  }

  check({ endpoint: { resource }, request }: WriteCall, transition: Transition): void {
    const { storage } = resource;
    const { current, previous } = transition;
    if (!current || !("manager" in request) || request.subresource === "status") return;
    for (const ledger of this.#ledgersIn(current.namespace)) {
      if (!ledger.storages.has(storage)) continue;
      const { name, quota, hard, used } = ledger;
      const refuse = (why: string) => forbidden(resource, current.name, why);
      const isNewPod =
        storage === "pods" && !previous && isInScope(quota, storage, () => parsed(current));
      const missing = isNewPod ? unspecified(parsed<Pod>(current), [...hard.keys()]) : [];
      if (missing.length > 0)
        throw refuse(`failed quota: ${name.name}: must specify ${missing.join("; ")}`);

      const requested = changeIn(ledger, storage, transition);
      const nano = (amounts: Amounts, key: string): bigint => amounts.get(key)?.nano ?? 0n;
      const exceeded = [...hard.keys()]
        .sort()
        .filter(
          (key) =>
            nano(requested, key) > 0n && nano(used, key) + nano(requested, key) > nano(hard, key),
        );
      if (exceeded.length === 0) continue;
      const list = (amounts: Amounts) =>
        exceeded.map((key) => `${key}=${show(amounts.get(key) ?? ZERO)}`).join();
      throw refuse(
        `exceeded quota: ${name.name}, requested: ${list(requested)}, used: ${list(used)}, limited: ${list(hard)}`,
      );
    }
  }

  /** Call it once the write is in its batch. Resolves when the statuses that it changes are stored. */
  count({ endpoint, request, user }: WriteCall, transition: Transition): Promise<void> | undefined {
    const { quotas } = this.#options;
    const { storage } = endpoint.resource;
    const { namespace, name } = (transition.current ?? transition.previous) as StoredObject;
    if (storage === "namespaces") this.#ledgers.delete(name);
    if (storage === QUOTAS && quotas === "stated") {
      // Our own report may be older than the ledger.
      if (user !== SYSTEM) this.#ledgers.delete(namespace);
      return undefined;
    }
    if (storage === QUOTAS && !("subresource" in request && request.subresource)) {
      if (request.verb === "restore") this.#noteUnseen(transition.current as StoredObject);
      this.#ledgers.delete(namespace);
      const reported = this.#reportAll(this.#ledgersIn(namespace), "kube-controller-manager");
      // Any other write holds the quota's lock, which the status has to wait for.
      return request.verb === "create" ? reported : undefined;
    }
    if (storage === QUOTAS && quotas === "enforced") {
      // Someone may have overwritten the status. This write holds the lock, so it cannot wait.
      void this.#reportAll(this.#ledgersIn(namespace), "kube-controller-manager");
      return undefined;
    }
    // What is restored is already part of the status that was restored with it.
    if (request.verb === "restore") return undefined;
    const known = this.#ledgers.get(namespace);
    const changed = (known ?? this.#ledgersIn(namespace)).filter((ledger) => {
      if (!ledger.storages.has(storage)) return false;
      const change = changeIn(ledger, storage, transition);
      if (quotas === "stated") {
        for (const [key, { nano }] of change) if (nano < 0n) change.delete(key);
      }
      // A ledger that was counted just now already includes this write.
      if (known || quotas === "stated") addTo(ledger.used, change);
      return [...change.values()].some(({ nano }) => nano !== 0n);
    });
    return this.#reportAll(
      changed,
      transition.previous && quotas !== "stated" ? "kube-controller-manager" : "kube-apiserver",
    );
  }

  /** A partial copy that runs controllers must keep that usage, while what it does have comes and goes. */
  #noteUnseen(stored: StoredObject): void {
    this.#unseen.delete(keyOf(stored));
    const { quota, used } = this.#open(stored);
    const rest = addTo(amountsOf(quota.status.used), used, -1n);
    this.#unseen.set(keyOf(stored), new Map([...rest].filter(([, { nano }]) => nano > 0n)));
  }

  #ledgersIn(namespace: string): Ledger[] {
    if (namespace === "") return [];
    let ledgers = this.#ledgers.get(namespace);
    if (!ledgers) {
      ledgers = this.#engine.state.latestIn(QUOTAS, namespace).map((it) => this.#open(it));
      this.#ledgers.set(namespace, ledgers);
    }
    return ledgers;
  }

  #open(stored: StoredObject): Ledger {
    const quota = parsed<ResourceQuota>(stored);
    const { quotas } = this.#options;
    const hard = amountsOf(this.#limitsOf(quota));
    const storages = new Set([...hard.keys()].map(storageFor));
    const ledger: Ledger = { name: stored, quota, hard, storages, used: new Map() };
    for (const storage of quotas === "stated" ? [] : storages) {
      for (const object of this.#engine.state.latestIn(storage, stored.namespace)) {
        addTo(ledger.used, shareOf(ledger, storage, object));
      }
    }
    if (quotas === "copied" || quotas === "stated")
      raiseTo(ledger.used, amountsOf(quota.status.used));
    addTo(ledger.used, this.#unseen.get(keyOf(stored)) ?? new Map());
    return ledger;
  }

  #limitsOf({ spec, status }: ResourceQuota) {
    return this.#options.quotas === "stated" ? status.hard : spec.hard;
  }

  #reportAll(ledgers: readonly Ledger[], manager: string): Promise<void> | undefined {
    if (ledgers.length === 0 || this.#options.quotas === "copied") return undefined;
    const reports = ledgers.map(({ name }) => {
      const key = keyOf(name);
      const report =
        this.#queued.get(key) ??
        this.#reporting.run(key, async () => {
          await this.#engine.state.settled();
          this.#queued.delete(key);
          await this.#report(name, manager).catch((error) => this.#options.onError?.(error, key));
        });
      this.#queued.set(key, report);
      return report;
    });
    return Promise.all(reports).then(() => undefined);
  }

  async #report({ namespace, name }: ObjectName, manager: string): Promise<void> {
    const { state, catalog } = this.#engine;
    const ledger = this.#ledgersIn(namespace).find((it) => it.name.name === name);
    const stored = state.latest(QUOTAS, { namespace, name });
    const endpoint = catalog.forStorage(QUOTAS);
    if (!ledger || !stored || !endpoint || state.failure) return;
    const hard = this.#limitsOf(ledger.quota);
    const used = [...ledger.hard.keys()].map((key) => [key, show(ledger.used.get(key) ?? ZERO)]);
    const status = hard ? { hard, used: Object.fromEntries(used) } : {};
    if (jsonEqual(status as ResourceQuota["status"], parsed<ResourceQuota>(stored).status)) return;
    const body = JSON.stringify([{ op: "add", path: "/status", value: status }]);
    await this.#engine.write(endpoint, {
      verb: "patch",
      type: "json",
      subresource: "status",
      namespace,
      name,
      manager,
      body,
    });
  }
}

function shareOf(
  { quota, hard }: Ledger,
  storage: string,
  object: StoredObject | undefined,
): Amounts {
  if (!object) return new Map();
  let content: KubeObject | undefined;
  const read = (): KubeObject => {
    content ??= JSON.parse(object.json) as KubeObject;
    return content;
  };
  if (!isInScope(quota, storage, read)) return new Map();
  return new Map([...usageOf(storage, read)].filter(([name]) => hard.has(name)));
}

function changeIn(ledger: Ledger, storage: string, { previous, current }: Transition): Amounts {
  return addTo(shareOf(ledger, storage, current), shareOf(ledger, storage, previous), -1n);
}
