import { sleep } from "@slipway/core";
import { hasReason } from "../../cluster/api-error.js";
import { backoffMs } from "../../cluster/backoff.js";
import type { KubeObject } from "../../cluster/object.js";
import type { Resource } from "../../cluster/resource.js";
import { servedVersion } from "../input/inferred-edges.js";
import { API_SERVICE, type Item } from "../input/member.js";
import type { Run } from "../run.js";

const MAX_DELAY_MS = 2000;
/** About ten seconds in all: each API server of a cluster learns of a CRD by itself. */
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
      run.waiting(item, `${apiVersion} is not served yet`);
      await sleep(backoffMs(tries, MAX_DELAY_MS), run);
    }
    await run.catalog.refresh();
  }
}

/** Reads the live object, and allows a kind that has only just been defined time to be served. */
export async function readLive(item: Item, resource: Resource, run: Run) {
  const isNew = !run.catalog.find(item.ref.apiVersion, item.ref.kind);
  for (let tries = 1; ; tries++) {
    try {
      const live: KubeObject | undefined = await run.reader.read(
        resource,
        item.ref,
        run.calls(item),
      );
      return live;
    } catch (error) {
      if (!isNew || !hasReason(error, "NotFound") || tries === MAX_TRIES_OF_NEW_KIND) throw error;
      await sleep(backoffMs(tries, MAX_DELAY_MS), run);
    }
  }
}
