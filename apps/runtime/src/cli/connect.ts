import { type ConnectOptions, connect, type RemoteCluster } from "@slipway/client";
import { warn } from "./terminal.js";

/** Connects for a command, which says each new reason for which it is kept waiting. */
export function connectAloud(options: ConnectOptions): Promise<RemoteCluster> {
  const told = new Set<string>();
  function onRetry(why: string): void {
    if (!told.has(why)) warn(`Trying again: ${why}`);
    told.add(why);
  }
  return connect({ ...options, onRetry });
}
