import { SlipwayError } from "@slipway/core";

/** One object. The store does not look inside `header` or `json`. */
export type Row = Readonly<{ collection: string; key: string; header: string; json: string }>;

/** A row to write, or the address of one to delete. */
export type RowChange = Row | Readonly<{ collection: string; key: string; json?: undefined }>;

export interface Store {
  /** Hands over every row, and resolves to the revision of the last commit. Call it once. */
  load(onRow: (row: Row) => void): Promise<number>;
  /** Resolves once all of it is durable, or rejects having changed nothing. One at a time. */
  commit(changes: readonly RowChange[], revision: number): Promise<void>;
  close(): Promise<void>;
}

export type StoreErrorCode = "STATE_LOCKED" | "STATE_NEWER" | "STATE_CORRUPT" | "STATE_UNWRITABLE";

export class StoreError extends SlipwayError<StoreErrorCode> {
  override readonly name = "StoreError";
}

export function isLocked(error: unknown): boolean {
  return error instanceof StoreError && error.code === "STATE_LOCKED";
}

/** Starts empty and keeps nothing. */
export const VOLATILE_STORE: Store = {
  load: async () => 0,
  commit: async () => {},
  close: async () => {},
};
