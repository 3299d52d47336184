import { BiMultimap, formatSelector, type Selector } from "@slipway/bimultimap";
import { type Kind, nameOf, type ObjectHead, type Stored } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import type { LivePod } from "../shared/pods.js";

export type Selecting<T> = Readonly<{
  /** Undefined for one that selects nothing. */
  selectorOf(object: T): Selector | undefined;
  /** Pods that fail this are treated as absent. */
  counts?(pod: LivePod): boolean;
}>;

/**
 * Requeues a Service or a budget whenever a Pod changes that it selects, or did until then.
 * Gives the function that finds its Pods.
 */
export function followSelectedPods<T extends ObjectHead>(
  { cache, enqueue }: SetupContext,
  kind: Kind<T, unknown>,
  { selectorOf, counts = () => true }: Selecting<Stored<T>>,
): (object: Stored<T>) => LivePod[] {
  const pods = cache(Pod);
  const matches = new BiMultimap();
  let isFollowing = false;

  /** Only from the first selector on, so that Pods cost nothing here until then. */
  function followPods(): void {
    isFollowing = true;
    pods.subscribe(({ previous, current }) => {
      if (current && counts(current)) {
        const { added, kept, removed } = matches.put(nameOf(current), current.metadata.labels);
        for (const name of [...added, ...kept, ...removed]) enqueue(name);
      } else if (previous) {
        for (const name of matches.delete(nameOf(previous))) enqueue(name);
      }
    });
  }

  cache(kind).subscribe(({ previous, current }) => {
    const [before, selector] = [previous, current].map((it) => it && selectorOf(it));
    if (current && selector) {
      if (!isFollowing) followPods();
      const isSame = before && formatSelector(before) === formatSelector(selector);
      if (!isSame) matches.putSelector(nameOf(current), selector);
    } else if (previous) matches.deleteSelector(nameOf(previous));
  });

  return (object) => (matches.select(nameOf(object)) ?? []).flatMap((name) => pods.get(name) ?? []);
}
