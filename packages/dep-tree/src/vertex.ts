/** What a dependent may wait for. `ready` implies `applied`. */
export type Milestone = "applied" | "ready";

/** A key with its single edges. It says nothing of progress, so many schedules can share it. */
export interface Vertex<Key> {
  readonly key: Key;
  /** Its place among the keys as given. Per-key state lives in arrays under this index. */
  readonly index: number;
  readonly group: Group<Key>;
  prerequisites: Link<Key>[];
  dependents: Link<Key>[];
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

/** Shared by every vertex until it has a link. `attach` never adds to an empty list. */
export const NO_LINKS: never[] = [];

export function attach<Key>(link: Link<Key>): void {
  const { dependent, prerequisite } = link;
  dependent.prerequisites = appended(dependent.prerequisites, link);
  prerequisite.dependents = appended(prerequisite.dependents, link);
}

/** Most keys have very few links, and a first `push` would reserve room for seventeen. */
function appended<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0] as T, item];
  if (list.length === 2) return [list[0] as T, list[1] as T, item];
  list.push(item);
  return list;
}
