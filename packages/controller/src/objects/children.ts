import {
  type Cluster,
  hasReason,
  type Kind,
  type KubeObject,
  nameOf,
  type Resource,
} from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import type { CacheView } from "../cache/shared-cache.js";
import { FinalError } from "../errors.js";
import {
  cloneOf,
  type Live,
  ONLY_IF_ABSENT,
  objectKey,
  resourceId,
  resourceName,
} from "../resources.js";
import { appliedFields, controllerOf, intentFor } from "./intent.js";
import type { Predictor } from "./predictor.js";

/** Deleting one of these loses data that no reconcile can bring back. */
const HOLDS_DATA = new Set([
  "namespaces",
  "persistentvolumeclaims",
  "persistentvolumes",
  "customresourcedefinitions.apiextensions.k8s.io",
]);

type ChildrenOptions = Readonly<{
  cluster: Cluster;
  view: CacheView;
  predictor: Predictor;
  manager: string;
  owns: readonly Resource[];
  /** Has the owner requeued when an object that is in its way changes. */
  waitFor: (kind: Resource, obstacle: Live) => void;
}>;

/** The children of one owner, during one reconcile. */
export class Children {
  readonly #owner: Live;
  readonly #options: ChildrenOptions;
  /** Each child that an apply was tried for, whether or not it succeeded. */
  readonly #wanted = new Set<string>();
  readonly #applies: Promise<Live>[] = [];
  #hasApplied = false;
  #isKept = false;

  constructor(owner: Live, options: ChildrenOptions) {
    this.#owner = owner;
    this.#options = options;
  }

  keep(): void {
    this.#isKept = true;
  }

  async apply(kind: Resource, given: object): Promise<Live> {
    const applying = this.#apply(kind, given);
    this.#applies.push(applying);
    return await applying;
  }

  /** A `Promise.all` that rejects leaves applies in flight, and they must not overlap the retry. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.#applies);
  }

  async #apply(kind: Resource, given: object): Promise<Live> {
    const { view, predictor, owns } = this.#options;
    if (!owns.some((owned) => resourceId(owned) === resourceId(kind))) {
      throw new FinalError(`Cannot apply a ${kind.kind}. Add it to the controller's "owns".`);
    }
    const intent = intentFor(kind, given, this.#owner);
    this.#wanted.add(childId(kind, intent));
    const informer = view.informer(kind);
    if (!informer.selects(intent) || !informer.covers(intent.metadata.namespace ?? "")) {
      const problem = "the cache would not show it. Mend its labels, or the options of the cache.";
      throw new FinalError(`Cannot apply the ${kind.kind} ${intent.metadata.name}: ${problem}`);
    }
    const live = informer.get(nameOf(intent));
    if (live) this.#requireControl(kind, live);
    const isCurrent = live && !(await predictor.wouldChange(kind, live, intent));
    const child = isCurrent ? cloneOf(live) : await this.#send(kind, intent, live);
    this.#hasApplied = true;
    return child;
  }

  /** Deletes the children that earlier reconciles applied and this one did not. */
  async prune(): Promise<Live[]> {
    if (this.#isKept || !this.#hasApplied) return [];
    const { cluster, view, manager, owns } = this.#options;
    const pruned: Live[] = [];
    for (const kind of owns.filter((owned) => !HOLDS_DATA.has(resourceName(owned)))) {
      const byOwner = view.informer(kind).index("owner", (child) => controllerOf(child)?.uid);
      for (const child of byOwner.get(this.#owner.metadata.uid)) {
        const { uid, resourceVersion, deletionTimestamp } = child.metadata;
        const isSpared = deletionTimestamp || this.#wanted.has(childId(kind, child));
        if (isSpared || !appliedFields(child, manager)) continue;
        try {
          await cluster.delete(kind, nameOf(child), { preconditions: { uid, resourceVersion } });
          pruned.push(child);
        } catch (error) {
          if (!hasReason(error, "NotFound")) throw error;
        }
      }
    }
    return pruned;
  }

  async #send(kind: Kind, intent: KubeObject, live: Live | undefined): Promise<Live> {
    const { cluster, view, predictor, manager } = this.#options;
    const resourceVersion = live?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
    const conditional = { ...intent, metadata: { ...intent.metadata, resourceVersion } };
    try {
      const child = await cluster.apply(kind, conditional, { fieldManager: manager, force: true });
      const cached = view.informer(kind).get(nameOf(child));
      if (cached?.metadata.resourceVersion === child.metadata.resourceVersion) {
        predictor.remember(cached, intent);
      }
      return child;
    } catch (error) {
      // The reconcile decided on stale data, so all of it runs again. This read freshens the cache.
      const actual = hasReason(error, "Conflict") && (await cluster.get(kind, nameOf(intent)));
      if (actual) this.#requireControl(kind, actual);
      throw error;
    }
  }

  #requireControl(kind: Resource, live: Live): void {
    const controller = controllerOf(live);
    if (controller?.uid === this.#owner.metadata.uid) return;
    this.#options.waitFor(kind, live);
    const holder = controller ? `the ${controller.kind} ${controller.name}` : "no owner";
    const { kind: ownerKind, metadata } = this.#owner;
    throw new SlipwayError(
      "NOT_OWNED",
      `Cannot apply the ${kind.kind} ${live.metadata.name}: it already exists, and is not ` +
        `controlled by this ${ownerKind} ${metadata.name} but by ${holder}. Delete it, or use another name.`,
    );
  }
}

function childId(kind: Resource, child: KubeObject | Live): string {
  return `${resourceName(kind)} ${objectKey(child)}`;
}
