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

interface Progress<Key> {
  status: Status;
  /** Unmet edges, plus one while the previous group is not all ready. */
  pending: number;
  /** Stays true after a failure: dependents that waited only for this have gone ahead. */
  wasApplied: boolean;
  /** The failure that blocked it. */
  cause: Vertex<Key> | undefined;
}

/** One run through a graph: report progress, and learn what may start. A whole run is O(n + e). */
export class Schedule<Key> {
  readonly #structure: Structure<Key>;
  readonly #progress: Progress<Key>[] = [];
  /** How many members of each group are not ready, by rank. */
  readonly #unready: number[];
  /** Groups that will never be all ready. */
  readonly #doomed = new Set<Group<Key>>();
  #unsettled: number;

  /** Use `DependencyGraph.schedule`. */
  constructor(structure: Structure<Key>) {
    this.#structure = structure;
    this.#unsettled = structure.vertices.size;
    this.#unready = structure.groups.map(({ members }) => members.length);
    for (const { prerequisites, group } of structure.vertices.values()) {
      const pending = prerequisites.length + (group.previous ? 1 : 0);
      const status = pending === 0 ? "startable" : "waiting";
      this.#progress.push({ status, pending, wasApplied: false, cause: undefined });
    }
  }

  /** Whether every key is ready, failed or blocked. */
  get isSettled(): boolean {
    return this.#unsettled === 0;
  }

  status(key: Key): Status {
    return this.#of(this.#structure.vertex(key)).status;
  }

  /** Whether the key has nothing left to wait for, whatever was reported of the key itself. */
  isReleased(key: Key): boolean {
    return this.#of(this.#structure.vertex(key)).pending === 0;
  }

  /** The keys that may start and have no report yet. It scans them all: call it once, to begin. */
  startable(): Key[] {
    const vertices = [...this.#structure.vertices.values()];
    return vertices.filter((each) => this.#of(each).status === "startable").map(({ key }) => key);
  }

  /** Returns the keys that this releases. Over a whole run, each is returned once at most. */
  markApplied(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    const released: Key[] = [];
    if (!isFinal(this.#of(vertex))) this.#apply(vertex, released);
    return released;
  }

  /** Implies `markApplied`. Returns the keys that this releases. */
  markReady(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    const released: Key[] = [];
    if (isFinal(this.#of(vertex))) return released;
    this.#apply(vertex, released);
    this.#settle(vertex, "ready");
    for (const link of vertex.dependents) {
      if (link.until === "ready") this.#meetOne(link.dependent, released);
    }
    const unready = (this.#unready[vertex.group.rank] ?? 0) - 1;
    this.#unready[vertex.group.rank] = unready;
    if (unready === 0) {
      for (const member of vertex.group.next?.members ?? []) this.#meetOne(member, released);
    }
    return released;
  }

  /** Returns the keys that can now never start, directly or through others. */
  markFailed(key: Key): Key[] {
    const failed = this.#structure.vertex(key);
    if (isFinal(this.#of(failed))) return [];
    this.#settle(failed, "failed");
    const stuck = [failed];
    const block = (vertex: Vertex<Key>): void => {
      if (this.#of(vertex).status !== "waiting") return;
      this.#settle(vertex, "blocked");
      this.#of(vertex).cause = failed;
      stuck.push(vertex);
    };
    for (const vertex of stuck) {
      for (const link of vertex.dependents) {
        if (!this.#hasReached(vertex, link.until)) block(link.dependent);
      }
      if (this.#doomed.has(vertex.group)) continue;
      this.#doomed.add(vertex.group);
      vertex.group.next?.members.forEach(block);
    }
    return stuck.slice(1).map((vertex) => vertex.key);
  }

  /** Why a key cannot start: the direct prerequisites that are unmet. */
  waitingFor(key: Key): Blocker<Key>[] {
    const { group, prerequisites } = this.#structure.vertex(key);
    const blockers: Blocker<Key>[] = [];
    const consider = (vertex: Vertex<Key>, until: Milestone, because: "group" | "edge"): void => {
      if (this.#hasReached(vertex, until)) return;
      blockers.push({ key: vertex.key, until, because, status: this.#of(vertex).status });
    };
    for (const member of group.previous?.members ?? []) consider(member, "ready", "group");
    for (const { prerequisite, until } of prerequisites) {
      if (prerequisite.group !== group.previous) consider(prerequisite, until, "edge");
    }
    return blockers;
  }

  /** The failed key that blocked this one, however indirectly. Undefined if it is not blocked. */
  blockedBy(key: Key): Key | undefined {
    return this.#of(this.#structure.vertex(key)).cause?.key;
  }

  #of(vertex: Vertex<Key>): Progress<Key> {
    return this.#progress[vertex.index] as Progress<Key>;
  }

  #hasReached(vertex: Vertex<Key>, milestone: Milestone): boolean {
    const progress = this.#of(vertex);
    return milestone === "applied" ? progress.wasApplied : progress.status === "ready";
  }

  #apply(vertex: Vertex<Key>, released: Key[]): void {
    const progress = this.#of(vertex);
    if (progress.wasApplied) return;
    progress.wasApplied = true;
    progress.status = "applied";
    for (const link of vertex.dependents) {
      if (link.until === "applied") this.#meetOne(link.dependent, released);
    }
  }

  #meetOne(vertex: Vertex<Key>, released: Key[]): void {
    const progress = this.#of(vertex);
    if (--progress.pending > 0) return;
    if (progress.status === "waiting") progress.status = "startable";
    // Whoever starts what is released must not start a key that has failed already.
    if (progress.status !== "failed") released.push(vertex.key);
  }

  #settle(vertex: Vertex<Key>, status: Status): void {
    this.#of(vertex).status = status;
    this.#unsettled--;
  }
}

function isFinal({ status }: { status: Status }): boolean {
  return status === "ready" || status === "failed" || status === "blocked";
}
