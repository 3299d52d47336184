import { hasReason, type Resource } from "@slipway/client";
import { backoffMs, messageOf, sleep } from "@slipway/core";
import { API_SERVICE, type Item, servedVersion } from "../objects/member.js";
import type { Catalog } from "../target/catalog.js";
import type { WriteContext } from "./step.js";

const MAX_DELAY_MS = 2000;
/** About ten seconds in all. */
const MAX_TRIES_OF_NEW_KIND = 10;

type Context = Pick<WriteContext, "clock" | "signal" | "journal" | "merger"> &
  Readonly<{ catalog: Catalog }>;

/** The API versions that APIServices of the input add. */
export function aggregatedVersions(items: readonly Item[]): Set<string> {
  return new Set(items.filter(({ type }) => type === API_SERVICE).map(servedVersion));
}

/** Looks again for a kind that was unknown at the start: an operator may have added it since. */
export async function resolveKind(
  item: Item,
  isAggregated: boolean,
  context: Context,
): Promise<Resource> {
  const { apiVersion, kind } = item.ref;
  for (let tries = 1; ; tries++) {
    const known = item.resource ?? context.catalog.find(apiVersion, kind);
    if (known) return known;
    if (tries > 1) {
      if (!isAggregated) throw context.catalog.unknownKind(apiVersion, kind);
      context.journal.waiting(item, `${apiVersion} is not served yet`);
      await sleep(backoffMs(tries, MAX_DELAY_MS), context);
    }
    await context.catalog.refresh();
  }
}

/** Each API server of a cluster takes up a new or changed CRD by itself, a moment after it is stored. */
export async function whileKindSettles<T>(
  item: Item,
  context: Context,
  work: () => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === MAX_TRIES_OF_NEW_KIND || !(await isLagging(error, item, context))) throw error;
      context.journal.waiting(item, "the target has not taken up its CRD yet");
      await sleep(backoffMs(tries, MAX_DELAY_MS), context);
    }
  }
}

/** The kind is not served, or a field is refused that the CRD as it now stands does have. */
async function isLagging(error: unknown, item: Item, context: Context): Promise<boolean> {
  if (hasReason(error, "NotFound")) return !error.failure.details?.name;
  const isUnknownField = /field not declared in schema|unknown field/.test(messageOf(error));
  return isUnknownField && (await context.merger.check(item.resource, item.object)).length === 0;
}
