import { seed } from "../engine/write/seed.js";
import type { Pool } from "../pool/pool.js";
import type { ScratchCluster } from "../rollout/plan/scratch-cluster.js";
import { openEmbedded } from "./embedded.js";

export async function openScratch(pool: Pool): Promise<ScratchCluster> {
  const { engine, cluster, close } = await openEmbedded({ pool, mode: "copy" });
  return { cluster, seed: (objects) => seed(engine, objects), close };
}
