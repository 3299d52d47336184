import { Node } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { messageOf } from "@slipway/core";
import { readAmount } from "../booking/amounts.js";
import type { Nodes } from "../jobs/placement.js";

/** Nodes are large and change seldom, and the guard asks again with every Pod that moves. */
const FRESH_MS = 30_000;

/** Lists the Nodes that take Pods. They are needed only while a booked Pod finds none, so there is no watch. */
export class NodeReader {
  readonly #context: SetupContext;
  #last: Readonly<{ nodes: Nodes; readAt: number }> | undefined;

  constructor(context: SetupContext) {
    this.#context = context;
  }

  /** If they cannot be listed there are none, and the guard goes by sums alone. */
  async read(): Promise<Nodes> {
    const now = this.#context.clock.now();
    if (!this.#last || now - this.#last.readAt >= FRESH_MS) {
      this.#last = { nodes: await this.#list(), readAt: now };
    }
    return this.#last.nodes;
  }

  async #list(): Promise<Nodes> {
    const { cluster, signal, log } = this.#context;
    try {
      const { items } = await cluster.list(Node, { signal });
      const usable = items.filter(({ spec }) => !spec?.unschedulable);
      return new Map(
        usable.map(({ metadata: { name }, status }) => {
          return [name, readAmount(status?.allocatable ?? {}, `${name}: status.allocatable`)];
        }),
      );
    } catch (error) {
      signal.throwIfAborted();
      log.warn(messageOf(error), { error });
      return new Map();
    }
  }
}
