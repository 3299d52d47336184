/** What a dependent may wait for. `ready` implies `applied`. */
export type Milestone = "applied" | "ready";

/** A key with its single edges. It says nothing of progress, so many schedules can share it. */
export interface Vertex<Key> {
  readonly key: Key;
  /** Its place among the keys as given. Per-key state lives in arrays under this index. */
  readonly index: number;
  readonly group: Group<Key>;
  readonly prerequisites: Link<Key>[];
  readonly dependents: Link<Key>[];
}

/** Stands for the edges from all of `previous` to all of `members`, which are never stored. */
export interface Group<Key> {
  readonly number: number;
  readonly members: Vertex<Key>[];
  /** Its place in the order of groups, from 0. */
  rank: number;
  previous: Group<Key> | undefined;
  next: Group<Key> | undefined;
}

export interface Link<Key> {
  readonly dependent: Vertex<Key>;
  readonly prerequisite: Vertex<Key>;
  until: Milestone;
  preferred: boolean;
}

/** Which way to follow links: the list to read, and the end of a link to go to. */
export const UPSTREAM = { links: "prerequisites", end: "prerequisite" } as const;
export const DOWNSTREAM = { links: "dependents", end: "dependent" } as const;
export type Direction = typeof UPSTREAM | typeof DOWNSTREAM;

export function attach<Key>(link: Link<Key>): void {
  link.dependent.prerequisites.push(link);
  link.prerequisite.dependents.push(link);
}
