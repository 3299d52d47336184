// Some of the suites' tests try to download things, so they run where there is only loopback.
import { spawnSync } from "node:child_process";

const MARK = "SLIPWAY_OUTSIDE_ISOLATED";

export function isIsolated(): boolean {
  return process.env[MARK] === "1";
}

/** Runs this program again in a new network namespace, and gives its exit code. Linux only. */
export function runIsolated(): number {
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const script = 'ip link set lo up && exec "$@"';
  const args = ["--net", ...asRoot, "sh", "-c", script, "sh", ...process.argv];
  const env = { ...process.env, [MARK]: "1" };
  const { status, error } = spawnSync("unshare", args, { stdio: "inherit", env });
  if (error) throw new Error("The suites need unshare, of util-linux.", { cause: error });
  return status ?? 1;
}
