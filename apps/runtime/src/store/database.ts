import { randomUUID } from "node:crypto";
import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { crc32 } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { CommitMark } from "./commit-mark.js";
import { corrupt } from "./errors.js";
import { logOf, sizeOf } from "./files.js";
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

/** SQLite notices damage to its own structures, but not to the text inside a row. */
function checksum({ header, json }: Row): number {
  return crc32(json, crc32(header));
}

/** The path is made absolute because SQLite reads one that begins with `file:` as a URI. */
function openSqlite(file: string, readOnly = false): Sqlite {
  return new DatabaseSync(resolve(file), { readOnly });
}

/** The file appears whole or not at all, so an empty one is always damage. */
export function createDatabase(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, "", { mode: 0o600 });
    createTables(draft);
    try {
      // Unlike a rename, this cannot replace the file of a process that was quicker.
      linkSync(draft, file);
    } catch {
      // Some file systems have no hard links.
      if (!existsSync(file)) renameSync(draft, file);
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Needs no journal, since a draft that fails is thrown away. Its last step syncs it. */
function createTables(file: string): void {
  const sqlite = openSqlite(file);
  try {
    sqlite.exec(`
      PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
      BEGIN; ${CREATE_TABLES} COMMIT;
      PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL`);
  } finally {
    sqlite.close();
  }
}

/**
 * The state file, locked until this thread exits. A writer keeps everyone else out. Readers share
 * it, and change neither it nor its log.
 */
export class Database {
  readonly #file: string;
  readonly #writable: boolean;
  readonly #sqlite: Sqlite;
  readonly #mark: CommitMark;
  #holdsLock = false;
  #isAccepted = false;
  #readPage: ReturnType<Sqlite["prepare"]> | undefined;
  #lastRowId = 0;
  #statements: ReturnType<typeof prepareWrites> | undefined;

  constructor(file: string, { writable }: { writable: boolean }) {
    this.#file = file;
    this.#writable = writable;
    this.#mark = new CommitMark(file);
    this.#sqlite = openSqlite(file, !writable);
  }

  /** Takes the lock, checks the file, and gives the revision of its last commit. */
  open(): number {
    if (this.#writable) this.#sqlite.exec("PRAGMA locking_mode = EXCLUSIVE");
    this.#checkFormat();
    const revision = this.#value("SELECT revision FROM counter") as number;
    this.#checkLog(revision);
    // This also compares the rows with their index, which covers the keys that checksums do not.
    const verdict = this.#value("PRAGMA integrity_check(1)") as string;
    if (verdict !== "ok") throw corrupt(this.#file, verdict.replaceAll("\n", " "));
    if (this.#writable) this.#sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    this.#isAccepted = true;
    return revision;
  }

  /**
   * The next rows of a pass over all of them, or none at its end. This reads pages because the
   * library's iterators crash the process once their statement is garbage collected.
   */
  nextRows(): Row[] {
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
    if (!this.#statements) {
      // Makes room for the mark now, while a failure still changes nothing.
      this.#mark.write(this.#value("SELECT revision FROM counter") as number);
      this.#statements = prepareWrites(this.#sqlite);
    }
    const { put, remove, count } = this.#statements;
    this.#transact(() => {
      for (const row of changes) {
        if (row.json === undefined) remove.run(row.collection, row.key);
        else put.run(row.collection, row.key, row.header, row.json, checksum(row));
      }
      count.run(revision);
    });
    this.#mark.write(revision);
  }

  close(): void {
    try {
      if (!this.#writable) this.#removeReadersFiles();
      else if (this.#isAccepted) this.#retireLog();
    } finally {
      this.#sqlite.close();
    }
  }

  #retireLog(): void {
    this.#sqlite.exec("PRAGMA wal_checkpoint");
    this.#mark.remove();
  }

  /**
   * SQLite makes a log and an index of it for a reader, which cannot remove them. Other readers
   * keep their open copies, and no writer can be using the log while we hold a read lock.
   */
  #removeReadersFiles(): void {
    rmSync(`${this.#file}-shm`, { force: true });
    const log = logOf(this.#file);
    if (this.#holdsLock && sizeOf(log) === 0) rmSync(log, { force: true });
  }

  #checkLog(revision: number): void {
    const answered = this.#mark.read();
    if (!(answered > revision)) return;
    throw corrupt(
      logOf(this.#file),
      `it ends at version ${revision}, but writes up to ${answered} were answered`,
      `Restore its folder from a backup. To go on without those writes, delete ${this.#mark.path}.`,
    );
  }

  #checkFormat(): void {
    const application = this.#value("PRAGMA application_id");
    this.#holdsLock = true;
    if (application !== APPLICATION_ID) throw corrupt(this.#file, "it is not a Slipway state file");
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
