/** Lets the members of each lane start one at a time, in the order given. The others start at once. */
export class Lanes<M> {
  /** Those of a member's lane that have yet to pass, with the next at the end. */
  readonly #queues = new Map<M, M[]>();
  readonly #held = new Set<M>();
  readonly #passed = new Set<M>();

  constructor(members: Iterable<M>, laneOf: (member: M) => string | undefined) {
    const lanes = new Map<string, M[]>();
    for (const member of [...members].reverse()) {
      const lane = laneOf(member);
      if (lane === undefined) continue;
      const queue = lanes.get(lane) ?? [];
      queue.push(member);
      lanes.set(lane, queue);
      this.#queues.set(member, queue);
    }
  }

  /** False if it must wait its turn. A later `pass` then returns it. */
  mayStart(member: M): boolean {
    const queue = this.#queues.get(member);
    if (!queue || queue.at(-1) === member) return true;
    this.#held.add(member);
    return false;
  }

  /** The member has been written, or never will be. Gives the one that waited for this, if any. */
  pass(member: M): M[] {
    const queue = this.#queues.get(member);
    if (!queue) return [];
    this.#passed.add(member);
    while (this.#passed.has(queue.at(-1) as M)) queue.pop();
    return queue.slice(-1).filter((next) => this.#held.delete(next));
  }
}
