import { isDeepStrictEqual } from "node:util";
import { hasReason, type KubeObject } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import { type Change, Informer, type SetupContext } from "@slipway/controller";
import { messageOf } from "@slipway/core";
import { POOLS } from "../api/kinds.js";
import { type Census, type GuardedPod, guardedPodOf } from "../jobs/census.js";
import { guardedBy } from "../jobs/room.js";

const NOT_ENDED = "status.phase!=Succeeded,status.phase!=Failed";

/** `concernedPools` are those whose statuses may have to change. */
type Listener = (concernedPools: readonly string[]) => void;

/**
 * Keeps the census. It has a watch of its own, outside the run's cache, which is open only while a pool
 * has a guard: without one, the controller needs no right to read Pods.
 */
export class PodWatcher {
  /** The resources that any pool guards, in order. */
  guarded: readonly string[] = [];
  /** Undefined until the first list has come, or has been refused. */
  census: Census | undefined;
  readonly #context: SetupContext;
  readonly #guards = new Map<string, string[]>();
  readonly #listeners: Listener[] = [];
  #watching: AbortController | undefined;

  constructor(context: SetupContext) {
    this.#context = context;
    context.cache(POOLS).subscribe(({ previous, current }) => {
      const name = (current ?? previous)?.metadata.name ?? "";
      const names = current ? guardedBy(current) : [];
      if (names.length > 0) this.#guards.set(name, names);
      else this.#guards.delete(name);
      const guarded = [...new Set([...this.#guards.values()].flat())].sort();
      if (!isDeepStrictEqual(guarded, this.guarded)) this.#watch(guarded);
    });
  }

  /** The listener hears each change of the census. */
  subscribe(listener: Listener): void {
    this.#listeners.push(listener);
  }

  #watch(guarded: readonly string[]): void {
    const { cluster, clock, log } = this.#context;
    this.#watching?.abort();
    this.guarded = guarded;
    this.census = undefined;
    if (guarded.length === 0) return;
    this.#watching = new AbortController();
    const signal = AbortSignal.any([this.#context.signal, this.#watching.signal]);
    const pods = new Map<string, GuardedPod>();
    const publish = (concernsPools: boolean, problem?: string): void => {
      if (signal.aborted) return;
      this.census = { pods, problem };
      const pools = concernsPools ? [...this.#guards.keys()] : [];
      for (const listener of this.#listeners) listener(pools);
    };

    let hasListed = false;
    function onChange({ key, current }: Change<KubeObject>): void {
      const [before, after] = [pods.get(key), current && guardedPodOf(current, guarded)];
      if (isDeepStrictEqual(before, after)) return;
      if (after) pods.set(key, after);
      else pods.delete(key);
      if (hasListed) publish([before, after].some((pod) => pod && !pod.job));
    }
    function onError(error: unknown): void {
      log.warn(messageOf(error), { error });
      if (!hasListed && hasReason(error, "Forbidden")) publish(true, messageOf(error));
    }
    const options = { signal, clock, fieldSelector: NOT_ENDED, onChange, onError };
    new Informer<KubeObject>(cluster, Pod, options).synced.then(
      () => {
        hasListed = true;
        publish(true);
      },
      // It rejects only once the signal has aborted.
      () => {},
    );
  }
}
