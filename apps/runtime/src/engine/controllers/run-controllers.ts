import { hasReason, keyOf } from "@slipway/client";
import { WorkQueue } from "@slipway/fifo";
import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import type { Controller } from "./controller.js";
import { CrdController } from "./crd-controller.js";
import { GarbageCollector } from "./garbage-collector.js";
import { NamespaceCollector } from "./namespace-collector.js";
import { ProtectionController } from "./protection-controller.js";
import { type LoopOptions, reconcileLoop } from "./reconcile-loop.js";

/** Enough keys in work to share commits. */
const CONCURRENCY = 16;

export type ControllerOptions = Omit<LoopOptions, "concurrency"> &
  Readonly<{
    /** Whether deletion cascades. A partial copy of a cluster lacks owners that are not gone. */
    collects: boolean;
    /** Whether Pods are played, and other controllers know which claims they use. */
    isWholeCluster: boolean;
  }>;

type RunningControllers = Readonly<{
  /** Resolves after the signal aborts, once nothing is in work. */
  stopped: Promise<unknown>;
  /** Keys that are waiting or in work. */
  backlog(): number;
}>;

/** Runs the engine's own controllers. They start from the state, and so resume what was cut off. */
export function runControllers(
  engine: Engine,
  { signal, onError, collects, isWholeCluster }: ControllerOptions,
): RunningControllers {
  const protection = isWholeCluster ? [] : [ProtectionController];
  const collectors = collects ? [GarbageCollector, NamespaceCollector, ...protection] : [];
  const controllers: Controller[] = [CrdController, ...collectors].map((Type) => new Type(engine));
  const loops = controllers.map((controller) => {
    return { controller, queue: new WorkQueue({ clock: engine.clock, backoff: { jitter: 0 } }) };
  });
  const observe = (change: Omit<Change, "revision">): void => {
    for (const { controller, queue } of loops) {
      for (const key of controller.keysFor(change)) queue.add(key);
    }
  };
  for (const storage of engine.state.storages()) {
    for (const current of engine.state.collection(storage).all()) {
      observe({ storage, key: keyOf(current), previous: undefined, current });
    }
  }
  const unsubscribe = engine.state.onChange(observe);

  const options = {
    signal,
    concurrency: CONCURRENCY,
    onError(error: unknown, key: string): void {
      if (!hasReason(error, "Conflict", "NotFound")) onError?.(error, key);
    },
  };
  const running = loops.map(({ controller, queue }) => {
    return reconcileLoop(queue, (key) => controller.reconcile(key), options);
  });
  return {
    stopped: Promise.all(running).finally(unsubscribe),
    backlog: () => loops.reduce((sum, { queue }) => sum + queue.size + queue.inWork, 0),
  };
}
