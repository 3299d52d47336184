import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { messageOf, sleep } from "@slipway/core";
import { checkServices } from "../../admission/webhooks/transport.js";
import type { Embedded } from "../../control-plane/embedded.js";
import {
  kubeconfigPath,
  publishKubeconfig,
  withdrawKubeconfig,
} from "../../control-plane/kubeconfig-file.js";
import { sharedPool } from "../../control-plane/shared-pool.js";
import type { Pool } from "../../pool/pool.js";
import type { RequestRecord, Server } from "../../server/server.js";
import { openStore } from "../../store/state-folder.js";
import { VOLATILE_STORE } from "../../store/store.js";
import { EXIT } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import { DEFAULT_STATE } from "../options.js";
import { simulationNotice } from "../simulation-notice.js";
import { type Gauges, poolGauges, Telemetry } from "../telemetry.js";

const HEAD_START_MS = 100;

/** By default V8 lets the heap reach up to four times what is live, which is gigabytes for a large cluster. */
const HEAP_GROWTH_FLAG = "--heap-growing-percent=50";

type ServeFlags = Readonly<{
  state?: string;
  port?: number;
  inMemory?: boolean;
  simulate: boolean;
  nodes?: number;
  logRequests?: boolean;
  testApi?: boolean;
  workers?: number;
  service?: Record<string, number>;
}>;

export async function serve(flags: ServeFlags): Promise<number> {
  const { state: folder = DEFAULT_STATE, port, inMemory, simulate } = flags;
  checkServices(flags.service ?? {});
  const interrupted = interruptSignal();
  const telemetry = new Telemetry();
  const pool = sharedPool(flags.workers);
  // Even in memory the server owns the folder, so that other commands find it and go through it.
  const [durable, { openEmbedded }, { startServer }] = await Promise.all([
    openStore(folder),
    import("../../control-plane/embedded.js"),
    import("../../server/server.js"),
  ]);
  await withdrawKubeconfig(folder);

  let isServing = false;
  const hasAnswered = new AbortController();
  const observe = requestObserver(telemetry, flags);
  const timeCommit = telemetry.timer("commit", "Time to make a batch of writes durable.");
  const embedded = await openEmbedded({
    pool,
    store: inMemory ? { ...VOLATILE_STORE, close: durable.close } : durable,
    simulate,
    nodes: flags.nodes,
    services: flags.service,
    observer: {
      onCommit: (elapsedMs) => isServing && timeCommit(elapsedMs),
      onCommitFailure: (error) => telemetry.log("error", `Writes are refused. ${messageOf(error)}`),
    },
    onError: (error, key) => telemetry.log("warn", messageOf(error), { key }),
  });
  if (embedded.nodes !== undefined) setFlagsFromString(HEAP_GROWTH_FLAG);
  try {
    const testing = flags.testApi ? await testingParts(embedded) : undefined;
    const server: Server = await startServer({
      engine: embedded.engine,
      port,
      ...testing,
      onRequest(record) {
        if (!hasAnswered.signal.aborted) hasAnswered.abort();
        observe(record);
      },
      metrics: () => telemetry.scrape(gaugesOf(embedded, server, pool)),
    });
    try {
      await publishKubeconfig(folder, server.kubeconfig);
      isServing = true;
      // Workers are slow to load, and the first client is likely waiting already.
      await sleep(HEAD_START_MS, { signal: hasAnswered.signal }).catch(() => {});
      pool.warmUp("engine");
      const storage = inMemory ? "in memory" : `in ${folder}`;
      const caveat = simulationNotice({ simulate, nodes: embedded.nodes });
      const where = { url: server.url, kubeconfig: kubeconfigPath(folder) };
      telemetry.log("info", `Serving the embedded control plane ${storage}${caveat || "."}`, where);
      if (!interrupted.aborted) await once(interrupted, "abort");
      telemetry.log("info", "Draining.");
    } finally {
      await withdrawKubeconfig(folder);
      testing?.interceptor.close();
      await server.close();
    }
  } finally {
    await embedded.close();
  }
  return EXIT.done;
}

async function testingParts({ engine }: Embedded) {
  const [{ Traffic }, { testApi }] = await Promise.all([
    import("../../testing/requests/traffic.js"),
    import("../../testing/requests/test-api.js"),
  ]);
  const interceptor = new Traffic(engine.clock);
  return { interceptor, admin: testApi(interceptor) };
}

function requestObserver(telemetry: Telemetry, { logRequests }: ServeFlags) {
  const labels = ["verb", "resource", "code"];
  const timeRequest = telemetry.timer("request", "Time to answer a request.", labels);
  return ({ verb, resource, path, code, elapsedMs, error }: RequestRecord): void => {
    timeRequest(elapsedMs, { verb, resource, code });
    if (error) telemetry.log("error", messageOf(error), { verb, path, code });
    else if (logRequests) telemetry.log("info", "Request.", { verb, path, code, elapsedMs });
  };
}

function gaugesOf({ engine: { state }, backlog }: Embedded, server: Server, pool: Pool): Gauges {
  const objects = () =>
    state.storages().reduce((sum, name) => sum + state.collection(name).size, 0);
  return {
    requests_in_flight: ["Requests being served.", () => server.inFlight.requests],
    watches: ["Open watches.", () => server.inFlight.watches],
    objects: ["Stored objects.", objects],
    revision: ["The resourceVersion of the last commit.", () => state.revision],
    controller_queue_depth: ["Keys that controllers have yet to finish.", backlog],
    ...poolGauges(pool),
  };
}
