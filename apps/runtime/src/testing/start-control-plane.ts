/// <reference lib="esnext.disposable" preserve="true" />
import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import type { Identity } from "../server/kubeconfig.js";
import { badUsage, type Duration } from "./checks.js";
import { type ControlPlaneOptions, checkOptions } from "./options.js";
import type { Fault, InjectedFault, RequestMatch } from "./requests/faults.js";
import type { LoggedRequest } from "./requests/traffic.js";
import { openRig, type Rig } from "./rig.js";
import type { SettleOptions } from "./settler.js";

export interface ControlPlane extends AsyncDisposable {
  /** On loopback, over TLS. */
  readonly url: string;
  /** The text of a kubeconfig, with this control plane's certificate and token. */
  readonly kubeconfig: string;
  /** A client in this process, as the admin. It tries each call once. */
  readonly cluster: Cluster;
  /** What the API and the controllers take the time from. */
  readonly clock: Clock;
  /** The requests about objects so far, in the order of their answers, without those of Slipway's own controllers. */
  readonly requests: readonly LoggedRequest[];
  clearRequests(): void;
  /** The text of a kubeconfig for another user, whom RBAC then judges. */
  kubeconfigFor(identity: Identity): string;
  /** Resolves once nothing is queued, in flight or undelivered. Work that waits for the clock is idle. */
  settled(options?: SettleOptions): Promise<void>;
  /** Moves virtual time. Each timer fires in order, and all settles before the next. */
  advance(duration: Duration, options?: SettleOptions): Promise<void>;
  /** Has matching requests go wrong. If none ever does, `stop` rejects. */
  inject(match: RequestMatch, fault: Fault): InjectedFault;
  /** Breaks every connection and forgets the watches' history. The address, credentials and objects stay. */
  restart(whileDown?: () => unknown): Promise<void>;
  /** Ends the watches and frees the port and the state folder. Calling it again is harmless. */
  stop(): Promise<void>;
}

/** Starts a Kubernetes API server inside this process. Any number can run side by side. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  checkOptions(options, "startControlPlane()");
  options.signal?.throwIfAborted();
  const rig = await openRig(options);
  try {
    await rig.install();
  } catch (error) {
    await rig.close();
    throw error;
  }
  return controlPlaneOf(rig);
}

export function controlPlaneOf({ embedded, server, traffic, settler, close }: Rig): ControlPlane {
  const { engine } = embedded;
  let stopping: Promise<void> | undefined;

  async function stop(): Promise<void> {
    if (stopping) return stopping;
    stopping = close();
    await stopping;
    traffic.checkAllMet();
  }

  async function restart(whileDown?: () => unknown): Promise<void> {
    if (stopping) throw badUsage("restart() came after stop().");
    if (traffic.isDown) throw badUsage("restart() came during another restart. Await the first.");
    traffic.isDown = true;
    for (const watch of traffic.watches.keys()) watch.cutOff();
    await server.stopListening();
    try {
      await whileDown?.();
    } finally {
      // A port that was opened after the stop would keep the process alive.
      if (!stopping) await comeBack();
    }
  }

  async function comeBack(): Promise<void> {
    engine.state.history.forget(engine.state.revision);
    await server.listen();
    traffic.isDown = false;
  }

  return {
    url: server.url,
    kubeconfig: server.kubeconfig,
    kubeconfigFor: server.kubeconfigFor,
    cluster: new EmbeddedCluster(engine, { interceptor: traffic }),
    clock: engine.clock,
    get requests() {
      return traffic.requests;
    },
    clearRequests: () => traffic.clearRequests(),
    settled: (options) => settler.settle(options),
    advance: (duration, options) => settler.advance(duration, options),
    inject: (match, fault) => traffic.inject(match, fault),
    restart,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
