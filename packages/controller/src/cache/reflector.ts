import { ApiError, type Cluster, hasReason, type Resource } from "@slipway/client";
import { type Clock, sleep } from "@slipway/core";
import type { Jitter } from "../jitter.js";
import type { Live } from "../resources.js";

// client-go's figures: 800 ms, doubling up to 30 s, and as much again at random.
const FIRST_DELAY_MS = 800;
const MAX_DELAY_MS = 30_000;
/** A watch that brought nothing and ended sooner than this counts as a failure. */
const SHORTEST_WATCH_MS = 1000;

type Selection = Readonly<{
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
}>;

/** Where a reflector puts what it learns. */
export interface Sink {
  /** A list is about to be asked for. */
  beginList(): void;
  replace(objects: readonly Live[], resourceVersion: string): void;
  record(object: Live, isDeleted: boolean): void;
  bookmark(resourceVersion: string): void;
  fail(error: unknown): void;
}

type ReflectorOptions = Readonly<{
  selection: Selection;
  sink: Sink;
  clock: Clock;
  jitter: Jitter;
  signal: AbortSignal;
  onRetry: ((why: string) => void) | undefined;
}>;

/** Lists, then watches, and starts again after whatever goes wrong. Resolves once aborted. */
export async function reflect(
  cluster: Cluster,
  resource: Resource,
  { selection, sink, clock, jitter, signal, onRetry }: ReflectorOptions,
): Promise<void> {
  const call = { ...selection, signal, onRetry };
  /** Where to resume from. Without one, the next step is a list. */
  let resourceVersion: string | undefined;
  let setbacks = 0;

  async function list(): Promise<void> {
    sink.beginList();
    const listed = await cluster.list(resource, call);
    resourceVersion = listed.resourceVersion;
    sink.replace(listed.items, resourceVersion);
  }

  async function watch(): Promise<void> {
    const startedAt = clock.now();
    try {
      for await (const event of cluster.watch(resource, { ...call, resourceVersion })) {
        resourceVersion = event.object.metadata.resourceVersion;
        if (event.type === "BOOKMARK") sink.bookmark(resourceVersion);
        else sink.record(event.object, event.type === "DELETED");
        setbacks = 0;
      }
    } catch (error) {
      // A refusal is a setback however long it took to come.
      if (!(error instanceof ApiError)) forgiveIfLasting(startedAt);
      throw error;
    }
    forgiveIfLasting(startedAt);
  }

  function forgiveIfLasting(startedAt: number): void {
    if (clock.now() - startedAt >= SHORTEST_WATCH_MS) setbacks = 0;
  }

  while (!signal.aborted) {
    setbacks++;
    let askedMs = 0;
    try {
      if (resourceVersion === undefined) await list();
      await watch();
    } catch (error) {
      if (signal.aborted) return;
      if (resourceVersion !== undefined && needsNewList(error)) resourceVersion = undefined;
      else sink.fail(error);
      if (error instanceof ApiError) {
        askedMs = 1000 * (error.failure.details?.retryAfterSeconds ?? 0);
      }
    }
    const stretch = 1 + jitter(`${resource.plural} ${setbacks}`);
    const delayMs = Math.max(askedMs, backoffMs(setbacks) * stretch);
    if (delayMs > 0) await sleep(delayMs, { clock, signal }).catch(() => {});
  }
}

/** `Timeout` is for a version that is too large, as after the cluster was restored from a backup. */
function needsNewList(error: unknown): boolean {
  return hasReason(error, "Expired", "Gone", "Timeout");
}

function backoffMs(setbacks: number): number {
  if (setbacks === 0) return 0;
  return Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (setbacks - 1));
}
