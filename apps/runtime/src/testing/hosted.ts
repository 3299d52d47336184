// The user's controllers, installed and run in this process as they would be on a cluster.
import type { Cluster, KubeObject } from "@slipway/client";
import {
  type Controller,
  type LogEntry,
  manifestsFor,
  type Running,
  start,
} from "@slipway/controller";
import type { Clock } from "@slipway/core";
import { accountGroups, accountUsername, authenticated } from "../auth/users.js";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import type { Engine } from "../engine/engine.js";
import type { Interceptor } from "../engine/interceptor.js";
import { StoppableClock } from "./stoppable-clock.js";

const NAME = "operator";
const NAMESPACE = "operator-system";
const USER = authenticated({
  username: accountUsername(NAMESPACE, NAME),
  groups: accountGroups(NAMESPACE),
});

export type HostOptions = Readonly<{
  engine: Engine;
  interceptor: Interceptor;
  clock: Clock;
  /** Gets the port of the webhooks' Service. */
  services: Record<string, number>;
  seed: string | undefined;
  log: ((entry: LogEntry) => void) | undefined;
}>;

export type Hosted = Readonly<{
  user: string;
  running: Running;
  /** No reconcile begins after this. Those in work go on until `end`. */
  retire(): void;
  /** Aborts the reconciles in work, and resolves once the run has ended. */
  end(): Promise<void>;
}>;

/** What `manifestsFor` gives, with its Namespace and without its Deployment. */
export function installationOf(controllers: readonly Controller[]): KubeObject[] {
  const objects = manifestsFor(controllers, { name: NAME, namespace: NAMESPACE, image: "unused" });
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } };
  return [namespace, ...objects.filter(({ kind }) => kind !== "Deployment")];
}

/** Resolves once they reconcile. Rejects if they cannot fill their cache. */
export async function host(
  controllers: readonly Controller[],
  options: HostOptions,
): Promise<Hosted> {
  const { engine, interceptor, services, seed, log = printProblem } = options;
  const clock = new StoppableClock(options.clock);
  const cluster: Cluster = new EmbeddedCluster(engine, {
    user: USER,
    namespace: NAMESPACE,
    interceptor,
  });
  const retiring = new AbortController();
  const ending = new AbortController();
  const running = start(controllers, {
    cluster,
    clock,
    seed,
    log,
    signal: retiring.signal,
    cutOff: ending.signal,
    env: {},
    cache: { isFatal: () => true },
    webhooks: { port: 0, host: "127.0.0.1" },
  });
  const stopped = running.stopped.catch(() => {});
  const retire = (): void => retiring.abort();
  async function end(): Promise<void> {
    retire();
    ending.abort();
    await stopped;
    // A reconcile that sleeps without its signal would keep the process alive.
    clock.stop();
  }

  const { webhooks: port } = await running.listening;
  if (port !== undefined) services[`${NAMESPACE}/${NAME}`] = port;
  await running.ready;
  return { user: USER.username, running, retire, end };
}

function printProblem({ level, controller, key, msg }: LogEntry): void {
  if (level !== "info") console.error([controller, key, msg].filter(Boolean).join(": "));
}
