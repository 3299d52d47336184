// SQLite blocks while it syncs, so it has a thread to itself. That thread is never in the pool:
// terminating it during a write would abort the process.
import { parentPort, workerData } from "node:worker_threads";
import { createDatabase, Database } from "./database.js";
import { explain } from "./errors.js";
import { hasState } from "./files.js";
import type { Row, RowChange, StoreErrorCode } from "./store.js";

export type ThreadData = Readonly<{ file: string; writable: boolean }>;

export type Request =
  | { type: "open" | "read" | "close" }
  | { type: "commit"; changes: readonly RowChange[]; revision: number };

/** `read` gives the next rows, and none at the end. */
export type Success = { rows?: Row[]; revision?: number };
export type Reply = Success | { code: StoreErrorCode; message: string };

const { file, writable } = workerData as ThreadData;
let database: Database | undefined;

function handle(request: Request): Success {
  if (request.type === "close") {
    database?.close();
    return {};
  }
  if (!database && writable && !hasState(file)) createDatabase(file);
  database ??= new Database(file, { writable });
  if (request.type === "commit") {
    database.commit(request.changes, request.revision);
    return {};
  }
  if (request.type === "open") return { revision: database.open() };
  return { rows: database.nextRows() };
}

parentPort?.on("message", (request: Request) => {
  try {
    parentPort?.postMessage(handle(request));
  } catch (error) {
    const { code, message } = explain(error, file);
    parentPort?.postMessage({ code, message });
  }
  if (request.type === "close") parentPort?.close();
});
