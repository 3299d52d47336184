/** What a dependent may wait for. `ready` implies `applied`. */
export type Milestone = "applied" | "ready";

/** A key's place among the keys as given. All that is known of a key lives in arrays under it. */
export type Vertex = number;

/** Stands for the edges from all of `previous` to all of `members`, which are never stored. */
export interface Group {
  readonly number: number;
  readonly members: Vertex[];
  /** Its place in the order of groups, from 0. */
  rank: number;
  previous: Group | undefined;
  next: Group | undefined;
}
