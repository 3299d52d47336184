import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import { badUsage } from "./checks.js";
import type { ControlPlane } from "./control-plane.js";
import type { Rig } from "./rig.js";

/** The side of a rig that a test sees. */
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
