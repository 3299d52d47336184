import { sharedPool } from "../control-plane/shared-pool.js";
import type { Pool } from "../pool/pool.js";
import type { TargetFlags } from "./options.js";

/** The pool of a command that does one job and exits, which may well be too small to repay a worker. */
export function commandPool({ workers }: Pick<TargetFlags, "workers">): Pool {
  const pool = sharedPool(workers);
  pool.deferWorkers();
  return pool;
}
