import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { LoadResult } from "../../api/load.js";
import { repositoryPath } from "../../paths.js";
import type { RunningServer } from "../../servers.js";

/** Runs one of the built tools in a process of its own, and parses what it prints. */
export async function runTool<Result>(script: string, args: string[], env = {}): Promise<Result> {
  const command = [repositoryPath(`tools/dist/${script}`), ...args];
  const options = { env: { ...process.env, ...env } };
  return JSON.parse((await promisify(execFile)(process.execPath, command, options)).stdout);
}

/** Each run has a fresh client, so that no server meets a warmer one. */
export function runLoad(
  { kubeconfig }: RunningServer,
  { watchers = 20, count = 2000 } = {},
): Promise<LoadResult> {
  const args = ["--watchers", `${watchers}`, "--count", `${count}`];
  return runTool("api/load.js", args, { KUBECONFIG: kubeconfig });
}
