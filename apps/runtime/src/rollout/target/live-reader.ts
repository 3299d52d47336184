import {
  apiVersionOf,
  type CallOptions,
  type Cluster,
  type KubeObject,
  type ObjectName,
  type Resource,
} from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import type { Clock } from "@slipway/core";
import type { Member } from "../objects/member.js";

/** With fewer objects of a kind in a namespace, a list could cost more than it saves. */
const WORTH_A_LIST = 8;
/** An object whose turn comes later than this after the list is read again by itself. */
const MAX_AGE_MS = 5000;

type Listing = Readonly<{ at: number; objects: ReadonlyMap<string, KubeObject> }>;

export type ReadContext = Readonly<{ cluster: Cluster; clock: Clock; calls: CallOptions }>;

export function collectionKey(resource: Resource, namespace: string): string {
  return `${apiVersionOf(resource)}/${resource.plural}/${namespace}`;
}

/** Reads the live state of many objects in few requests. */
export class LiveReader {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #calls: CallOptions;
  readonly #expected = new Map<string, number>();
  /** Undefined for a list that was refused, as it is to someone who may only `get`. */
  readonly #listings = new Map<string, Promise<Listing | undefined>>();

  /** `members` are those that are going to be read. */
  constructor(members: Iterable<Member>, { cluster, clock, calls }: ReadContext) {
    this.#cluster = cluster;
    this.#clock = clock;
    this.#calls = calls;
    for (const { resource, ref } of members) {
      // The CRDs of a cluster can add up to hundreds of megabytes.
      if (!resource || resource.kind === CustomResourceDefinition.kind) continue;
      const key = collectionKey(resource, ref.namespace);
      this.#expected.set(key, (this.#expected.get(key) ?? 0) + 1);
    }
  }

  /** What has been listed may have changed while others waited, so from now on it is read singly. */
  expire(): void {
    for (const key of this.#listings.keys()) this.#expected.delete(key);
    this.#listings.clear();
  }

  async read(resource: Resource, name: ObjectName, calls = this.#calls) {
    const key = collectionKey(resource, name.namespace);
    if ((this.#expected.get(key) ?? 0) >= WORTH_A_LIST) {
      if (!this.#listings.has(key)) this.#listings.set(key, this.#list(resource, name.namespace));
      const listing = await this.#listings.get(key);
      const isFresh = listing && this.#clock.now() - listing.at < MAX_AGE_MS;
      if (isFresh) return listing.objects.get(name.name);
    }
    return this.#cluster.get(resource, name, calls);
  }

  #list(resource: Resource, namespace: string): Promise<Listing | undefined> {
    return this.#cluster.list(resource, { ...this.#calls, namespace }).then(
      ({ items }) => {
        const objects = new Map(items.map((object) => [object.metadata.name ?? "", object]));
        return { at: this.#clock.now(), objects };
      },
      () => undefined,
    );
  }
}
