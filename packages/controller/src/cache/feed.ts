import { type Live, objectKey } from "../resources.js";
import type { Sink } from "./reflector.js";
import type { Store } from "./store.js";

/** `previous` is absent for a new object, and `current` for a deleted one. */
export type Change<T> = Readonly<{ key: string; previous?: T; current?: T }>;

/** A key of which the store shows a reply that the watch has yet to bring. */
type Lead = {
  /** What the watch last showed, which is what listeners know. */
  watched: Live | undefined;
  /** The object as the reply had it or, if it is gone, as it was last seen. */
  readonly replied: Live;
  readonly isGone: boolean;
  /** How many lists had begun by then. Any later list is at least as new. */
  readonly lists: number;
};

type FeedOptions = Readonly<{
  store: Store<Live>;
  /** "" for all. Feeds of different namespaces share a store. */
  namespace: string;
  onChange: (change: Change<Live>) => void;
  onListed: () => void;
  onCaughtUp: () => void;
  onError: (error: unknown) => void;
}>;

/**
 * Merges two sources into a store: one watch, and the replies to this process's own requests.
 * The store never goes back from a reply to an older event. Listeners hear of a reply only once
 * the watch or a list has reached it.
 */
export class Feed implements Sink {
  readonly #options: FeedOptions;
  readonly #leads = new Map<string, Lead>();
  #lists = 0;
  /** The watch has brought every change up to this version. */
  #position: string | undefined;

  constructor(options: FeedOptions) {
    this.#options = options;
  }

  get hasListed(): boolean {
    return this.#position !== undefined;
  }

  /** How many keys are ahead of the watch. */
  get leads(): number {
    return this.#leads.size;
  }

  accept(object: Live): void {
    const key = objectKey(object);
    const known = this.#leads.get(key)?.replied.metadata.resourceVersion;
    const version = object.metadata.resourceVersion;
    if (isNewer(version, this.#position) && (!known || isNewer(version, known))) {
      this.#lead(key, object, false);
    }
  }

  acceptGone(object: Live): void {
    const key = objectKey(object);
    const shown = this.#options.store.objects.get(key);
    if (shown?.metadata.uid === object.metadata.uid) this.#lead(key, shown, true);
  }

  beginList(): void {
    this.#lists++;
  }

  replace(objects: readonly Live[], resourceVersion: string): void {
    const { store, namespace, onChange, onListed, onCaughtUp } = this.#options;
    const listed = new Map(objects.map((object) => [objectKey(object), object]));
    const prefix = namespace && `${namespace}/`;
    const known = [...store.objects.keys(), ...this.#leads.keys()];
    const keys = new Set([...known.filter((key) => key.startsWith(prefix)), ...listed.keys()]);
    const changes = [...keys].flatMap((key): Change<Live> | Change<Live>[] => {
      const object = listed.get(key);
      const isReached = ({ replied, isGone, lists }: Lead): boolean =>
        lists < this.#lists ||
        (!isNewer(replied.metadata.resourceVersion, resourceVersion) &&
          !(isGone && object?.metadata.uid === replied.metadata.uid));
      const previous = this.#watched(key);
      const shown = store.objects.get(key);
      const change = this.#update(key, object, isReached);
      const current = store.objects.get(key);
      // The list has passed over a reply that readers may have seen, and no event will bring it.
      if (shown && shown !== previous && shown !== current) {
        return [
          { key, previous, current: shown },
          { key, previous: shown, current },
        ];
      }
      return change ?? [];
    });
    this.#position = resourceVersion;
    // Only now, so that no listener sees half a list.
    for (const change of changes) onChange(change);
    onListed();
    onCaughtUp();
  }

  record(object: Live, isDeleted: boolean): void {
    const { uid, resourceVersion } = object.metadata;
    const isReached = ({ replied, isGone }: Lead): boolean =>
      isGone
        ? isDeleted && uid === replied.metadata.uid
        : !isNewer(replied.metadata.resourceVersion, resourceVersion);
    const hadLeads = this.#leads.size > 0;
    const change = this.#update(objectKey(object), isDeleted ? undefined : object, isReached);
    this.#position = resourceVersion;
    if (change) this.#options.onChange(change);
    if (hadLeads && this.#leads.size === 0) this.#options.onCaughtUp();
  }

  /** A reply that the watch has passed without an event lies outside its field selector. */
  bookmark(resourceVersion: string): void {
    this.#position = resourceVersion;
    for (const [key, { watched, replied, isGone }] of this.#leads) {
      const isPassed = !isNewer(replied.metadata.resourceVersion, resourceVersion);
      if (isPassed && !(isGone && watched)) this.#update(key, watched, () => true);
    }
    this.#options.onCaughtUp();
  }

  fail(error: unknown): void {
    this.#options.onError(error);
  }

  #lead(key: string, replied: Live, isGone: boolean): void {
    this.#leads.set(key, { watched: this.#watched(key), replied, isGone, lists: this.#lists });
    this.#options.store.set(key, isGone ? undefined : replied);
  }

  #watched(key: string): Live | undefined {
    const lead = this.#leads.get(key);
    return lead ? lead.watched : this.#options.store.objects.get(key);
  }

  #update(key: string, object: Live | undefined, isReached: (lead: Lead) => boolean) {
    const { store } = this.#options;
    const previous = this.#watched(key);
    const shown = store.objects.get(key);
    // One version is one object for as long as it is stored, so callers may key WeakMaps by it.
    const current = isSameVersion(shown, object) ? shown : object;
    const lead = this.#leads.get(key);
    if (lead && !isReached(lead)) {
      lead.watched = current;
    } else {
      this.#leads.delete(key);
      if (current !== shown) store.set(key, current);
    }
    return isSameVersion(previous, current) ? undefined : { key, previous, current };
  }
}

function isSameVersion(a: Live | undefined, b: Live | undefined): boolean {
  return (
    a?.metadata.resourceVersion === b?.metadata.resourceVersion &&
    a?.metadata.uid === b?.metadata.uid
  );
}

const DECIMAL = /^\d+$/;

/** Versions are decimal numbers of any length. An aggregated API's may not be, and never compare. */
function isNewer(a: string, b: string | undefined): boolean {
  if (b === undefined || !DECIMAL.test(a) || !DECIMAL.test(b)) return false;
  return a.length === b.length ? a > b : a.length > b.length;
}
