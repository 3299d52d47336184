import { once } from "node:events";
import { mkdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { type Store, StoreError, VOLATILE_STORE } from "./store.js";
import type { Reply, Request, Success, ThreadData } from "./store-thread.js";

/** Opens a state folder for writing, creating it if need be, and owns it until closed. */
export async function openStore(folder: string): Promise<Store> {
  const file = stateFile(folder);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // Never open a file that exists: closing it would drop a lock that this process holds on it.
    if (!(await exists(file))) await writeFile(file, "", { flag: "a", mode: 0o600 });
  } catch (error) {
    const message = `Cannot create the state folder ${folder}: ${(error as Error).message}`;
    throw new StoreError("STATE_UNWRITABLE", message, { cause: error });
  }
  return connect({ file, writable: true });
}

/** A copy of a state folder, which may be missing. It is locked only until it has been loaded. */
export async function openSnapshot(folder: string): Promise<Store> {
  const file = stateFile(folder);
  if (!(await exists(file))) return VOLATILE_STORE;
  const store = await connect({ file, writable: false });
  return { ...VOLATILE_STORE, load: (onRow) => store.load(onRow).finally(store.close) };
}

function stateFile(folder: string): string {
  return join(folder, "state.db");
}

async function exists(file: string): Promise<boolean> {
  try {
    await stat(file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw new StoreError("STATE_UNWRITABLE", `Cannot open ${file}: ${(error as Error).message}`);
  }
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
