import { type Cluster, conditionOf, type KubeObject, keyOf, type Resource } from "@slipway/client";
import { Informer } from "@slipway/controller/cache";
import { type Clock, messageOf, sleep } from "@slipway/core";
import { qualified } from "../../conventions/resources.js";
import { isSameState } from "../merge/state.js";
import { type Item, JOB } from "../objects/member.js";
import { collectionKey } from "../target/live-reader.js";
import { deletesItself } from "../wait/until-ready.js";

/** How long a watch may take to show what a pass has left. */
const ECHO_MS = 2000;

type DriftOptions = Readonly<{
  cluster: Cluster;
  clock: Clock;
  signal: AbortSignal;
  manager: string;
  onDrift: (item: Item) => void;
  onWarning: (text: string) => void;
}>;

/** Watches a rollout's objects, and tells when one is no longer as the last pass left it. */
export class DriftDetector {
  readonly #options: DriftOptions;
  readonly #watched = new Set<Item>();
  /** Of the objects whose first list is in. */
  readonly #informers = new Map<Item, Informer>();
  readonly #expected = new Map<Item, KubeObject>();
  /** An operator may have added a kind only after the input was read. */
  readonly #resources = new Map<Item, Resource>();
  /** What the current pass has seen or written. */
  #recent: Item[] = [];
  readonly #finishedJobs = new Set<Item>();
  /** Finished Jobs that have been deleted since. To create one again would run it again. */
  readonly retired = new Set<Item>();

  constructor(options: DriftOptions) {
    this.#options = options;
  }

  /** Takes note of an object as a pass has seen or written it. */
  expect(item: Item, resource: Resource, object: KubeObject): void {
    this.#resources.set(item, resource);
    this.#expected.set(item, object);
    this.#recent.push(item);
    if (item.type === JOB) this.#noteJob(item, object);
  }

  /** Follows each pass. Starts the watches that are not running, and waits until each has caught up or failed once. */
  async watch(items: readonly Item[]) {
    const collections = new Map<string, { resource: Resource; items: Map<string, Item> }>();
    for (const item of items) {
      const resource = item.resource ?? this.#resources.get(item);
      if (!resource || this.#watched.has(item)) continue;
      this.#watched.add(item);
      const id = collectionKey(resource, item.ref.namespace);
      if (!collections.has(id)) collections.set(id, { resource, items: new Map() });
      collections.get(id)?.items.set(keyOf(item.ref), item);
    }
    await Promise.all([...collections.values()].map((it) => this.#start(it.resource, it.items)));
    const recent = this.#recent;
    this.#recent = [];
    sleep(ECHO_MS, this.#options).then(
      () => this.#confirm(recent),
      () => {},
    );
  }

  /** A watch that was broken while a repair was made and undone again has nothing to tell of either. */
  #confirm(items: readonly Item[]): void {
    const { manager, onDrift } = this.#options;
    for (const item of items) {
      const informer = this.#informers.get(item);
      const expected = this.#expected.get(item);
      if (!informer || !expected) continue;
      const seen = informer.get(keyOf(item.ref));
      if (!seen || !isSameState(seen, expected, manager)) onDrift(item);
    }
  }

  /** A list that fails is tried again for as long as the watch lasts. */
  #start(resource: Resource, items: ReadonlyMap<string, Item>): Promise<void> {
    const { cluster, clock, signal, onWarning } = this.#options;
    const [first] = items.values();
    return new Promise((resolve) => {
      const informer = new Informer(cluster, resource, {
        namespace: first?.ref.namespace,
        fieldSelector: items.size === 1 ? `metadata.name=${first?.ref.name}` : undefined,
        clock,
        signal,
        onError: (error) => {
          const subject = qualified(resource.plural, resource.group);
          onWarning(`Cannot watch ${subject} for drift, and will keep trying: ${messageOf(error)}`);
          resolve();
        },
        onChange: ({ key, previous, current }) => {
          const item = items.get(key);
          if (item) this.#observe(item, current, previous);
        },
      });
      informer.synced.then(() => this.#catchUp(informer, items)).then(resolve, () => resolve());
    });
  }

  /** A first list says nothing of what is missing from it. */
  #catchUp(informer: Informer, items: ReadonlyMap<string, Item>): void {
    for (const [key, item] of items) {
      this.#informers.set(item, informer);
      if (informer.get(key) || !this.#expected.has(item)) continue;
      // It may have finished, and been cleared away, before the watch began.
      if (deletesItself(item)) this.#finishedJobs.add(item);
      this.#observe(item, undefined, undefined);
    }
  }

  #observe(item: Item, current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const { manager, onDrift } = this.#options;
    if (current && item.type === JOB) this.#noteJob(item, current);
    // A Job that is being deleted is judged once it is gone.
    if (current?.metadata.deletionTimestamp) return;
    if (!current && this.#finishedJobs.has(item)) {
      this.retired.add(item);
      return;
    }
    const isLike = (other: KubeObject | undefined) =>
      current && other && isSameState(current, other, manager);
    // The first is a change of status alone, and the second our own write.
    if (!isLike(previous) && !isLike(this.#expected.get(item))) onDrift(item);
  }

  #noteJob(item: Item, job: KubeObject): void {
    const holds = (type: string) => conditionOf(job, type)?.status === "True";
    if (holds("Complete") || holds("Failed")) this.#finishedJobs.add(item);
    else this.#finishedJobs.delete(item);
    this.retired.delete(item);
  }
}
