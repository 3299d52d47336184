import { END } from "./links.js";
import type { Structure } from "./structure.js";
import type { Group, Milestone, Vertex } from "./vertex.js";

/**
 * `waiting` and `startable` follow from the prerequisites; `applied`, `ready` and `failed` are
 * reported. `blocked` waits for something that will never come. The last three are final.
 */
export type Status = "waiting" | "startable" | "applied" | "ready" | "failed" | "blocked";

/** One thing that a key is still waiting for. */
export type Blocker<Key> = Readonly<{
  key: Key;
  until: Milestone;
  because: "group" | "edge";
  status: Status;
}>;

/** One run through a graph: report progress, and learn what may start. A whole run is O(n + e). */
export class Schedule<Key> {
  readonly #structure: Structure<Key>;
  readonly #statuses: Status[];
  /** By vertex: unmet edges, plus one while the previous group is not all ready. */
  readonly #pending: Int32Array;
  /** By vertex. It stays set after a failure: dependents that waited only for this have gone ahead. */
  readonly #wasApplied: Uint8Array;
  /** For each blocked vertex, the failure behind it. */
  readonly #causes = new Map<Vertex, Key>();
  /** How many members of each group are not ready, by rank. */
  readonly #unready: number[];
  /** Groups that will never be all ready. */
  readonly #doomed = new Set<Group>();
  #unsettled: number;

  /** Use `DependencyGraph.schedule`. */
  constructor(structure: Structure<Key>) {
    const {
      keys,
      groups,
      network: { upstream },
    } = structure;
    this.#structure = structure;
    this.#unsettled = keys.length;
    this.#unready = groups.map(({ members }) => members.length);
    this.#wasApplied = new Uint8Array(keys.length);
    this.#pending = new Int32Array(keys.length);
    this.#statuses = keys.map((_, vertex) => {
      let pending = structure.groupOf(vertex).previous ? 1 : 0;
      for (let link = upstream.first(vertex); link !== END; link = upstream.next(link)) pending++;
      this.#pending[vertex] = pending;
      return pending === 0 ? "startable" : "waiting";
    });
  }

  /** Whether every key is ready, failed or blocked. */
  get isSettled(): boolean {
    return this.#unsettled === 0;
  }

  status(key: Key): Status {
    return this.#statusOf(this.#structure.vertex(key));
  }

  /** Whether the key has nothing left to wait for, whatever was reported of the key itself. */
  isReleased(key: Key): boolean {
    return this.#pending[this.#structure.vertex(key)] === 0;
  }

  /** The keys that may start and have no report yet. It scans them all: call it once, to begin. */
  startable(): Key[] {
    return this.#structure.keys.filter((_, vertex) => this.#statuses[vertex] === "startable");
  }

  /** Returns the keys that this releases. Over a whole run, each is returned once at most. */
  markApplied(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    const released: Key[] = [];
    if (!this.#isFinal(vertex)) this.#apply(vertex, released);
    return released;
  }

  /** Implies `markApplied`. Returns the keys that this releases. */
  markReady(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    const released: Key[] = [];
    if (this.#isFinal(vertex)) return released;
    this.#apply(vertex, released);
    this.#settle(vertex, "ready");
    this.#meetLinks(vertex, "ready", released);
    const { rank, next } = this.#structure.groupOf(vertex);
    const unready = (this.#unready[rank] ?? 0) - 1;
    this.#unready[rank] = unready;
    if (unready === 0) {
      for (const member of next?.members ?? []) this.#meetOne(member, released);
    }
    return released;
  }

  /** Returns the keys that can now never start, directly or through others. */
  markFailed(key: Key): Key[] {
    const { table, downstream } = this.#structure.network;
    const failed = this.#structure.vertex(key);
    if (this.#isFinal(failed)) return [];
    this.#settle(failed, "failed");
    const stuck = [failed];
    const block = (vertex: Vertex): void => {
      if (this.#statuses[vertex] !== "waiting") return;
      this.#settle(vertex, "blocked");
      this.#causes.set(vertex, key);
      stuck.push(vertex);
    };
    for (const vertex of stuck) {
      for (const link of downstream.linksOf(vertex)) {
        if (!this.#hasReached(vertex, table.until(link))) block(table.dependent(link));
      }
      const group = this.#structure.groupOf(vertex);
      if (this.#doomed.has(group)) continue;
      this.#doomed.add(group);
      group.next?.members.forEach(block);
    }
    return this.#structure.keysOf(stuck.slice(1));
  }

  /** Why a key cannot start: the direct prerequisites that are unmet. */
  waitingFor(key: Key): Blocker<Key>[] {
    const structure = this.#structure;
    const { table, upstream } = structure.network;
    const waiting = structure.vertex(key);
    const { previous } = structure.groupOf(waiting);
    const blockers: Blocker<Key>[] = [];
    const consider = (vertex: Vertex, until: Milestone, because: "group" | "edge"): void => {
      if (this.#hasReached(vertex, until)) return;
      blockers.push({
        key: structure.keyOf(vertex),
        until,
        because,
        status: this.#statusOf(vertex),
      });
    };
    for (const member of previous?.members ?? []) consider(member, "ready", "group");
    for (const link of upstream.linksOf(waiting)) {
      const prerequisite = table.prerequisite(link);
      if (structure.groupOf(prerequisite) !== previous)
        consider(prerequisite, table.until(link), "edge");
    }
    return blockers;
  }

  /** The failed key that blocked this one, however indirectly. Undefined if it is not blocked. */
  blockedBy(key: Key): Key | undefined {
    return this.#causes.get(this.#structure.vertex(key));
  }

  #statusOf(vertex: Vertex): Status {
    return this.#statuses[vertex] as Status;
  }

  #isFinal(vertex: Vertex): boolean {
    const status = this.#statuses[vertex];
    return status === "ready" || status === "failed" || status === "blocked";
  }

  #hasReached(vertex: Vertex, milestone: Milestone): boolean {
    return milestone === "applied"
      ? this.#wasApplied[vertex] === 1
      : this.#statuses[vertex] === "ready";
  }

  #apply(vertex: Vertex, released: Key[]): void {
    if (this.#wasApplied[vertex]) return;
    this.#wasApplied[vertex] = 1;
    this.#statuses[vertex] = "applied";
    if (this.#structure.table.waitsForApplied) this.#meetLinks(vertex, "applied", released);
  }

  #meetLinks(vertex: Vertex, milestone: Milestone, released: Key[]): void {
    const { table, downstream } = this.#structure.network;
    for (let link = downstream.first(vertex); link !== END; link = downstream.next(link)) {
      if (table.until(link) === milestone) this.#meetOne(table.dependent(link), released);
    }
  }

  #meetOne(vertex: Vertex, released: Key[]): void {
    const pending = (this.#pending[vertex] as number) - 1;
    this.#pending[vertex] = pending;
    if (pending > 0) return;
    if (this.#statuses[vertex] === "waiting") this.#statuses[vertex] = "startable";
    // Whoever starts what is released must not start a key that has failed already.
    if (this.#statuses[vertex] !== "failed") released.push(this.#structure.keyOf(vertex));
  }

  #settle(vertex: Vertex, status: Status): void {
    this.#statuses[vertex] = status;
    this.#unsettled--;
  }
}
