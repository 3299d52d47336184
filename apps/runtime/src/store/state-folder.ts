import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { hasState, logOf, sizeOf, stateFileOf } from "./files.js";
import { isLocked, type Store, StoreError, VOLATILE_STORE } from "./store.js";
import type { Reply, Request, Success, ThreadData } from "./store-thread.js";

/** How long a writer waits for readers, each of which keeps the folder only while loading it. */
const READER_PATIENCE_MS = 30_000;
const MAX_RETRY_MS = 50;

/**
 * Opens a state folder for writing, creating it if need be, and owns it until closed. Waits for
 * readers, but rejects at once if it has another owner.
 */
export async function openStore(folder: string): Promise<Store> {
  const file = stateFileOf(folder);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const message = `Cannot create the state folder ${folder}: ${(error as Error).message}`;
    throw new StoreError("STATE_UNWRITABLE", message, { cause: error });
  }
  // A writer folds the log into the file even if it then refuses it, so a reader looks first.
  if (sizeOf(logOf(file)) !== undefined) await (await openSnapshot(folder)).load(() => {});

  const deadline = performance.now() + READER_PATIENCE_MS;
  for (;;) {
    try {
      return await connect({ file, writable: true });
    } catch (error) {
      if (!isLocked(error) || performance.now() > deadline) throw error;
    }
    // At random, so that two writers that kept each other out do not do so again.
    await sleep(Math.random() * MAX_RETRY_MS);
    // Only an owner keeps a reader out.
    await (await connect({ file, writable: false })).close();
  }
}

/** A copy of a state folder, which may be missing. Writers wait until it has been loaded. */
export async function openSnapshot(folder: string): Promise<Store> {
  const file = stateFileOf(folder);
  if (!hasState(file)) return VOLATILE_STORE;
  const store = await connect({ file, writable: false });
  return { ...VOLATILE_STORE, load: (onRow) => store.load(onRow).finally(store.close) };
}

async function connect(workerData: ThreadData): Promise<Store> {
  const thread = new Worker(new URL("./store-thread.js", import.meta.url), {
    workerData,
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  const exited = new Promise((resolve) => thread.once("exit", resolve));

  async function ask(request: Request): Promise<Success> {
    thread.postMessage(request);
    const [reply] = (await once(thread, "message")) as [Reply];
    if ("code" in reply) throw new StoreError(reply.code, reply.message);
    return reply;
  }

  /** The lock outlives `close()` of the database, but not the thread. */
  async function close(): Promise<void> {
    thread.postMessage({ type: "close" } satisfies Request);
    await exited;
  }

  const { revision = 0 } = await ask({ type: "open" }).catch(async (error) => {
    await close();
    throw error;
  });
  return {
    async load(onRow) {
      for (;;) {
        const { rows = [] } = await ask({ type: "read" });
        if (rows.length === 0) return revision;
        for (const row of rows) onRow(row);
      }
    },
    async commit(changes, lastRevision) {
      await ask({ type: "commit", changes, revision: lastRevision });
    },
    close,
  };
}
