import { type Cluster, type KubeObject, nameOf, timestamp } from "@slipway/client";
import { CAPACITY_CRDS, type Crd } from "../capacity/api/crds.js";
import { applyCrd, isOutdated } from "../capacity/api/install.js";
import { POOLS, RESERVATIONS } from "../capacity/api/kinds.js";
import { CapacityController, type ControllerOptions } from "../capacity/controller/controller.js";
import { CRD_STORAGE } from "../engine/catalog.js";
import { statusFor } from "../engine/controllers/crd-names.js";
import type { Engine } from "../engine/engine.js";
import { headerOf } from "../engine/header.js";
import { presetCrd } from "../engine/preset.js";
import type { CrdOutline } from "../engine/stored-object.js";

/** How long a control plane that is closing lets the controller finish what the last writes began. */
const DRAIN_MS = 3000;

export type RunningCapacity = Readonly<{ backlog(): number; close(): Promise<void> }>;

/** Resolves once Slipway's own CRDs are served. With both in place, it writes nothing. */
export async function installCapacityCrds(engine: Engine, cluster: Cluster): Promise<void> {
  const installs = CAPACITY_CRDS.map((crd) => {
    const stored = engine.state.get(CRD_STORAGE, nameOf(crd));
    if (!stored) return presetCrd(engine, established(crd, timestamp(engine.clock.now())));
    return isOutdated(JSON.parse(stored.json), crd) ? applyCrd(cluster, crd) : undefined;
  });
  await Promise.all(installs);
}

/** Runs the capacity controller whenever its CRDs are served, since users may delete them. */
export function runCapacity(engine: Engine, options: ControllerOptions): RunningCapacity {
  let controller: CapacityController | undefined;
  let stopped: Promise<unknown> = Promise.resolve();

  function retire(): void {
    stopped = Promise.all([stopped, controller?.drain(AbortSignal.timeout(DRAIN_MS))]);
    controller = undefined;
  }

  function follow(): void {
    if (!engine.catalog.find(POOLS) || !engine.catalog.find(RESERVATIONS)) {
      retire();
    } else if (!controller) {
      controller = new CapacityController(options);
      controller.started.catch((error) => options.onError?.(error, "capacity"));
    }
  }

  follow();
  const unsubscribe = engine.state.onChange(({ storage }) => storage === CRD_STORAGE && follow());
  return {
    backlog: () => controller?.backlog ?? 0,
    async close() {
      unsubscribe();
      retire();
      await stopped;
    },
  };
}

/** Ours are known to be valid, so they can be stored in their final form with no worker. */
function established(crd: Crd, time: string): KubeObject {
  const names = statusFor(headerOf(crd).outline as CrdOutline, [], time);
  const status = { ...names, storedVersions: [POOLS.version] };
  return { ...crd, metadata: { ...crd.metadata, generation: 1 }, status };
}
