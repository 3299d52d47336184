import { crc32 } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { type Row, type RowChange, StoreError } from "./store.js";

type Sqlite = InstanceType<typeof DatabaseSync>;

/** Kept in SQLite's `user_version`. It covers the tables and the shape of each row's header. */
const FORMAT_VERSION = 1;
/** "Slip", kept in SQLite's `application_id`, so that another program's database is left alone. */
const APPLICATION_ID = 0x536c6970;

const CREATE_TABLES = `
  CREATE TABLE objects (
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    header TEXT NOT NULL,
    json TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (collection, key)
  ) STRICT;
  CREATE TABLE counter (revision INTEGER NOT NULL) STRICT;
  INSERT INTO counter VALUES (0);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

const PAGE_ROWS = 256;

// SQLite's primary result codes.
const BUSY = 5;
const CORRUPT = 11;
const NOT_A_DATABASE = 26;

/** SQLite notices damage to its own structures, but not to the text inside a row. */
function checksum({ header, json }: Row): number {
  return crc32(json, crc32(header));
}

function corrupt(file: string, why: string): StoreError {
  const advice = "It was left as it is. Restore it from a backup, or use another state folder.";
  return new StoreError("STATE_CORRUPT", `${file} is damaged (${why}). ${advice}`);
}

/** Says what a failure of SQLite means for the user. */
export function explain(error: unknown, file: string): StoreError {
  if (error instanceof StoreError) return error;
  const { message, errcode = 0 } = error as Error & { errcode?: number };
  const code = errcode & 0xff;
  if (code === CORRUPT || code === NOT_A_DATABASE) return corrupt(file, message);
  if (code === BUSY) {
    const advice = "Wait for it to finish, or use another state folder.";
    return new StoreError("STATE_LOCKED", `${file} is locked by another process. ${advice}`);
  }
  const advice = "Check its permissions and the free space on its disk, then start again.";
  return new StoreError("STATE_UNWRITABLE", `Cannot write to ${file} (${message}). ${advice}`);
}

/** The state file. It stays locked against other processes until its thread exits. */
export class Database {
  readonly #file: string;
  readonly #sqlite: Sqlite;
  readonly #isEmpty: boolean;
  #readPage: ReturnType<Sqlite["prepare"]> | undefined;
  #lastRowId = 0;
  #statements: ReturnType<typeof prepareWrites> | undefined;

  constructor(file: string, { writable }: { writable: boolean }) {
    this.#file = file;
    this.#sqlite = new DatabaseSync(file);
    this.#sqlite.exec("PRAGMA locking_mode = EXCLUSIVE");
    const isNew = this.#value("SELECT count(*) FROM sqlite_schema") === 0;
    if (!isNew) this.#checkFormat();
    this.#isEmpty = isNew && !writable;
    if (!writable) return;
    this.#sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (isNew) this.#transact(() => this.#sqlite.exec(CREATE_TABLES));
  }

  revision(): number {
    return this.#isEmpty ? 0 : (this.#value("SELECT revision FROM counter") as number);
  }

  /**
   * The next rows of a pass over all of them, or none at its end. This reads pages because the
   * library's iterators crash the process once their statement is garbage collected.
   */
  nextRows(): Row[] {
    if (this.#isEmpty) return [];
    const query = `SELECT rowid, * FROM objects WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS}`;
    this.#readPage ??= this.#sqlite.prepare(query);
    const rows = this.#readPage.all(this.#lastRowId) as (Row & {
      rowid: number;
      checksum: number;
    })[];
    for (const row of rows) {
      this.#lastRowId = row.rowid;
      if (row.checksum === checksum(row)) continue;
      throw corrupt(this.#file, `wrong checksum for ${row.collection} ${row.key}`);
    }
    return rows;
  }

  commit(changes: readonly RowChange[], revision: number): void {
    this.#statements ??= prepareWrites(this.#sqlite);
    const { put, remove, count } = this.#statements;
    this.#transact(() => {
      for (const row of changes) {
        if (row.json === undefined) remove.run(row.collection, row.key);
        else put.run(row.collection, row.key, row.header, row.json, checksum(row));
      }
      count.run(revision);
    });
  }

  close(): void {
    this.#sqlite.close();
  }

  #checkFormat(): void {
    if (this.#value("PRAGMA application_id") !== APPLICATION_ID) {
      throw corrupt(this.#file, "it is not a Slipway state file");
    }
    const version = this.#value("PRAGMA user_version") as number;
    if (version <= FORMAT_VERSION) return;
    throw new StoreError(
      "STATE_NEWER",
      `${this.#file} has format ${version}, but this Slipway reads up to ${FORMAT_VERSION}. ` +
        "It was left as it is. Upgrade Slipway to open it.",
    );
  }

  #value(query: string): unknown {
    return Object.values(this.#sqlite.prepare(query).get() ?? {})[0];
  }

  #transact(write: () => void): void {
    this.#sqlite.exec("BEGIN IMMEDIATE");
    try {
      write();
      this.#sqlite.exec("COMMIT");
    } finally {
      // On a full disk SQLite has rolled back already, and a second rollback would hide the cause.
      if (this.#sqlite.isTransaction) this.#sqlite.exec("ROLLBACK");
    }
  }
}

function prepareWrites(sqlite: Sqlite) {
  return {
    put: sqlite.prepare(`
      INSERT INTO objects VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET header = excluded.header, json = excluded.json, checksum = excluded.checksum`),
    remove: sqlite.prepare("DELETE FROM objects WHERE collection = ? AND key = ?"),
    count: sqlite.prepare("UPDATE counter SET revision = ?"),
  };
}
