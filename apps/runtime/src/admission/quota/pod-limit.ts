import { getHeapStatistics } from "node:v8";
import { forbidden } from "../../conventions/api-errors.js";
import type { Transition, WriteCall } from "../../engine/hooks.js";
import type { State } from "../../engine/state/state.js";

const MAX_PODS = 110_000;
/** Of the heap: a Pod's text, its object in the controllers' cache, and room for the collector. */
const BYTES_PER_POD = 32 * 1024;

/** Lower where the heap is too small for so many. */
function defaultMaxPods(): number {
  const fitting = getHeapStatistics().heap_size_limit / BYTES_PER_POD;
  return Math.min(MAX_PODS, Math.floor(fitting / 1000) * 1000);
}

/** A quota on the Pods of the whole cluster, ended ones too, since each takes memory. */
export class PodLimit {
  readonly #max: number;
  /** Uncommitted writes included, so that racing ones cannot pass the limit. */
  #used: number;

  constructor(state: State, max = defaultMaxPods()) {
    this.#max = max;
    this.#used = state.collection("pods").size;
  }

  check({ endpoint: { resource } }: WriteCall, { previous, current }: Transition): void {
    if (resource.storage !== "pods" || previous || !current || this.#used < this.#max) return;
    const figures = `requested: pods=1, used: pods=${this.#used}, limited: pods=${this.#max}`;
    throw forbidden(resource, current.name, `exceeded quota: slipway-cluster, ${figures}`);
  }

  count({ endpoint: { resource } }: WriteCall, { previous, current }: Transition): void {
    if (resource.storage === "pods") this.#used += Number(!previous) - Number(!current);
  }
}
