import { sleep } from "@slipway/core";
import { hasReason, messageOf } from "../../cluster/api-error.js";
import { backoffMs } from "../../cluster/backoff.js";
import type { Resource } from "../../cluster/resource.js";
import { API_SERVICE, type Item, servedVersion } from "../objects/member.js";
import type { Run } from "../run.js";
import { faultsIn } from "../walk/explain.js";

const MAX_DELAY_MS = 2000;
/** About ten seconds in all. */
const MAX_TRIES_OF_NEW_KIND = 10;

/** The API versions that APIServices of the input add. */
export function aggregatedVersions(items: readonly Item[]): Set<string> {
  return new Set(items.filter(({ type }) => type === API_SERVICE).map(servedVersion));
}

/** Looks again for a kind that was unknown at the start: an operator may have added it since. */
export async function resolveKind(item: Item, isAggregated: boolean, run: Run): Promise<Resource> {
  const { apiVersion, kind } = item.ref;
  for (let tries = 1; ; tries++) {
    const known = item.resource ?? run.catalog.find(apiVersion, kind);
    if (known) return known;
    if (tries > 1) {
      if (!isAggregated) throw run.catalog.unknownKind(apiVersion, kind);
      run.journal.waiting(item, `${apiVersion} is not served yet`);
      await sleep(backoffMs(tries, MAX_DELAY_MS), run);
    }
    await run.catalog.refresh();
  }
}

/** Each API server of a cluster takes up a new or changed CRD by itself, a moment after it is stored. */
export async function whileKindSettles<T>(
  item: Item,
  run: Run,
  work: () => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === MAX_TRIES_OF_NEW_KIND || !(await isLagging(error, item, run))) throw error;
      run.journal.waiting(item, "the target has not taken up its CRD yet");
      await sleep(backoffMs(tries, MAX_DELAY_MS), run);
    }
  }
}

/** The kind is not served, or a field is refused that the CRD as it now stands does have. */
async function isLagging(error: unknown, item: Item, run: Run): Promise<boolean> {
  if (hasReason(error, "NotFound")) return !error.failure.details?.name;
  const isUnknownField = /field not declared in schema|unknown field/.test(messageOf(error));
  return isUnknownField && (await faultsIn(item, run)).length === 0;
}
