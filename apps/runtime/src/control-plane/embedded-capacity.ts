import { type Cluster, type KubeObject, nameOf, timestamp } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import { CAPACITY_CRDS, type Crd } from "../capacity/api/crds.js";
import { applyCrd, isOutdated } from "../capacity/api/install.js";
import { POOLS, RESERVATIONS } from "../capacity/api/kinds.js";
import { CRD_STORAGE } from "../engine/catalog.js";
import { statusFor } from "../engine/controllers/crd-names.js";
import type { Engine } from "../engine/engine.js";
import { headerOf } from "../engine/state/header.js";
import type { CrdOutline } from "../engine/stored-object.js";
import { presetCrd } from "../engine/write/preset.js";
import type { Pool } from "../pool/pool.js";
import type { Demand } from "./on-demand.js";

/** Resolves once Slipway's own CRDs are served. With both in place, it writes nothing. */
export async function installCapacityCrds(engine: Engine, cluster: Cluster): Promise<void> {
  const installs = CAPACITY_CRDS.map((crd) => {
    const stored = engine.state.get(CRD_STORAGE, nameOf(crd));
    if (!stored) return presetCrd(engine, established(crd, timestamp(engine.clock.now())));
    return isOutdated(JSON.parse(stored.json), crd) ? applyCrd(cluster, crd) : undefined;
  });
  await Promise.all(installs);
}

/** A Job counts, since one whose Reservation is gone must be suspended. */
export function capacityDemand(workers: Pool): Demand {
  async function load() {
    const { capacityControllers } = await import("../capacity/controller/controller.js");
    return capacityControllers({ workers });
  }
  return { kinds: [POOLS, RESERVATIONS, Job], load, drainMs: 3000 };
}

/** Ours are known to be valid, so they can be stored in their final form with no worker. */
function established(crd: Crd, time: string): KubeObject {
  const names = statusFor(headerOf(crd).outline as CrdOutline, [], time);
  const status = { ...names, storedVersions: [POOLS.version] };
  return { ...crd, metadata: { ...crd.metadata, generation: 1 }, status };
}
