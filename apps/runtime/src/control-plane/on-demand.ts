import { hasReason, type Resource } from "@slipway/client";
import type { Controller } from "@slipway/controller";
import { CRD_STORAGE } from "../engine/catalog.js";
import type { Engine } from "../engine/engine.js";
import type { Background, BackgroundOptions } from "./background.js";

export type Demand = Readonly<{
  /** The controllers start with the first object of these kinds, and run while all are served. */
  kinds: readonly Resource[];
  load(): Promise<Controller[]>;
  /** How long a control plane that is closing lets them finish what the last writes began. */
  drainMs: number;
}>;

export type OnDemand = Readonly<{ backlog(): number; close(): Promise<void> }>;

/** Most control planes never need a given controller, and loading one would slow every start. */
export function runOnDemand(engine: Engine, demand: Demand, options: BackgroundOptions): OnDemand {
  let current: { started: Promise<Background | undefined>; backlog(): number } | undefined;
  let stopped: Promise<unknown> = Promise.resolve();

  /** The deletion of a CRD is no failure: it ends the run. */
  function onError(error: unknown, key: string): undefined {
    if (!hasReason(error, "NotFound")) options.onError?.(error, key);
  }

  function begin() {
    const report = (error: unknown) => onError(error, "controllers");
    let backlog = (): number => 1;
    const started = Promise.all([demand.load(), import("./background.js")])
      .then(([controllers, { runInBackground }]) => {
        const running = runInBackground(controllers, { ...options, onError });
        running.ready.catch((error) => current?.started === started && report(error));
        backlog = running.backlog;
        return running;
      })
      .catch(report);
    return { started, backlog: () => backlog() };
  }

  function retire(): void {
    const drained = current?.started.then((running) =>
      demand.drainMs > 0 ? running?.drain(AbortSignal.timeout(demand.drainMs)) : running?.stop(),
    );
    stopped = Promise.all([stopped, drained]);
    current = undefined;
  }

  let storages: (string | undefined)[] = [];
  function follow(): void {
    storages = demand.kinds.map((kind) => engine.catalog.find(kind)?.resource.storage);
    // Users may delete a CRD.
    if (storages.includes(undefined)) retire();
    else if (storages.some((name) => name && engine.state.collection(name).size > 0)) {
      current ??= begin();
    }
  }

  follow();
  const unsubscribe = engine.state.onChange(({ storage }) => {
    if (storage === CRD_STORAGE || (!current && storages.includes(storage))) follow();
  });
  return {
    backlog: () => current?.backlog() ?? 0,
    async close() {
      unsubscribe();
      retire();
      await stopped;
    },
  };
}
