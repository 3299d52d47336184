import { DEFAULT_WORKERS, Pool } from "../pool/pool.js";

const pools = new Map<number, Pool>();

/**
 * The process's pool of this size. Its tasks are pure, so every control plane can share it, and
 * only the first pays for starting it. It is never closed: idle workers let the process exit.
 */
export function sharedPool(workers = DEFAULT_WORKERS): Pool {
  let pool = pools.get(workers);
  if (!pool) {
    pool = new Pool({ workerFile: new URL("../worker.js", import.meta.url), workers });
    pools.set(workers, pool);
  }
  return pool;
}
