// SQLite blocks while it syncs, so it has a thread to itself. That thread is never in the pool:
// terminating it during a write would abort the process.
import { parentPort, workerData } from "node:worker_threads";
import { Database, explain } from "./database.js";
import type { Row, RowChange, StoreErrorCode } from "./store.js";

export type ThreadData = Readonly<{ file: string; writable: boolean }>;

export type Request =
  | { type: "open" | "read" | "close" }
  | { type: "commit"; changes: readonly RowChange[]; revision: number };

/** `read` gives the next rows, and none at the end. */
export type Success = { rows?: Row[]; revision?: number };
export type Reply = Success | { code: StoreErrorCode; message: string };

const READ_BYTES = 1024 * 1024;

const { file, writable } = workerData as ThreadData;
let database: Database | undefined;
let unread: Iterator<Row> | undefined;

function readRows(rows: Iterator<Row>): Row[] {
  const chunk: Row[] = [];
  for (let bytes = 0; bytes < READ_BYTES; ) {
    const next = rows.next();
    if (next.done) break;
    chunk.push(next.value);
    bytes += next.value.json.length;
  }
  return chunk;
}

function handle(request: Request): Success {
  if (request.type === "close") {
    database?.close();
    return {};
  }
  database ??= new Database(file, { writable });
  if (request.type === "commit") {
    database.commit(request.changes, request.revision);
    return {};
  }
  if (request.type === "open") return { revision: database.revision() };
  unread ??= database.rows();
  return { rows: readRows(unread) };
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
