// The parts of a control plane for tests, put together. `startControlPlane` and `checkRecovery` drive it.
import type { Controller } from "@slipway/controller";
import { type Embedded, openEmbedded } from "../control-plane/embedded.js";
import { withdrawKubeconfig } from "../control-plane/kubeconfig-file.js";
import { sharedPool } from "../control-plane/shared-pool.js";
import { realClock } from "../conventions/real-time.js";
import { isCrd } from "../conventions/resources.js";
import { VirtualClock } from "../conventions/virtual-clock.js";
import type { Manifest } from "../manifests/manifest.js";
import { type Server, startServer } from "../server/server.js";
import { openStore } from "../store/state-folder.js";
import type { Hosted, HostOptions } from "./hosted.js";
import type { ControlPlaneOptions, ManifestSource } from "./options.js";
import { testApi } from "./requests/test-api.js";
import { Traffic } from "./requests/traffic.js";
import { seededUids } from "./seeded-uids.js";
import { Settler } from "./settler.js";

/** What a run of the user's controllers may have in place of the control plane's own. */
export type Overrides = Partial<Pick<HostOptions, "interceptor" | "clock">>;

export type Rig = Readonly<{
  embedded: Embedded;
  server: Server;
  traffic: Traffic;
  settler: Settler;
  /** Installs the controllers and the manifests, and starts the controllers. */
  install(overrides?: Overrides): Promise<void>;
  /** Starts a run of installed controllers. It takes the place of the last. */
  run(controllers: readonly Controller[], overrides?: Overrides): Promise<void>;
  hosted(): Hosted | undefined;
  close(): Promise<void>;
}>;

export async function openRig(options: ControlPlaneOptions): Promise<Rig> {
  const { state, simulate, nodes, pods, controllers = [], virtualTime, log, signal } = options;
  const pool = sharedPool();
  const sources = [options.manifests ?? []].flat();
  if (sources.length + controllers.length > 0) pool.warmUp("engine");
  const manifests = await load(sources, signal);

  const virtualClock = virtualTime ? new VirtualClock(startOf(virtualTime)) : undefined;
  const clock = virtualClock ?? realClock;
  const seed = options.seed?.toString();
  const newUid = seed === undefined ? undefined : seededUids(seed);
  const services = { ...options.services };
  const store = state === undefined ? undefined : await openStore(state);
  const embedded = await openEmbedded({
    pool,
    store,
    simulate,
    nodes,
    pods,
    services,
    clock,
    seed,
    newUid,
  });
  const { engine } = embedded;
  const traffic = new Traffic(clock);
  let server: Server;
  try {
    if (state !== undefined) await withdrawKubeconfig(state);
    // A day that passes in a moment must not time every connection out.
    server = await startServer({
      engine,
      clock: realClock,
      interceptor: traffic,
      admin: testApi(traffic),
    });
  } catch (error) {
    await embedded.close();
    throw error;
  }

  const runs: Hosted[] = [];
  const hosted = () => runs.at(-1);

  async function run(given: readonly Controller[], overrides?: Overrides): Promise<void> {
    const { host } = await import("./hosted.js");
    runs.push(
      await host(given, { engine, interceptor: traffic, clock, services, seed, log, ...overrides }),
    );
  }

  async function apply(objects: readonly Manifest[]): Promise<void> {
    if (objects.length === 0) return;
    const { applyOrThrow } = await import("../rollout/apply.js");
    // Without Nodes or the simulation no workload ever gets ready.
    const wait = simulate || embedded.nodes !== undefined ? "prerequisites" : "none";
    await applyOrThrow(objects, {
      cluster: embedded.cluster,
      pool,
      wait,
      signal,
      clock: realClock,
    });
  }

  async function install(overrides?: Overrides): Promise<void> {
    if (controllers.length > 0) {
      const { installationOf } = await import("./hosted.js");
      // The controllers may read kinds that the manifests define, and the manifests may need their webhooks.
      await apply(manifests.filter(({ object }) => isCrd(object)));
      await apply(await load(installationOf(controllers), signal));
      await run(controllers, overrides);
    }
    await apply(manifests);
    signal?.throwIfAborted();
  }

  async function close(): Promise<void> {
    traffic.close();
    await Promise.all(runs.map(({ end }) => end()));
    await server.close().finally(embedded.close);
  }

  const settler = new Settler({ embedded, server, traffic, virtualClock, hosted });
  return { embedded, server, traffic, settler, install, run, hosted, close };
}

/** Kubernetes writes whole seconds, so a start on one makes every deadline exact. */
export function startOf(virtualTime: true | Date): number {
  return virtualTime === true ? Math.floor(Date.now() / 1000) * 1000 : virtualTime.getTime();
}

async function load(sources: readonly ManifestSource[], signal?: AbortSignal): Promise<Manifest[]> {
  if (sources.length === 0) return [];
  const { readSources } = await import("../manifests/read-sources.js");
  return readSources(sources, { signal, onWarning: (text) => process.emitWarning(text) });
}
