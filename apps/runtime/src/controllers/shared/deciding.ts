// The thin loop around a pure decision.
import type { Kind, ObjectHead, Resource, Stored } from "@slipway/client";
import {
  type Controller,
  type KeyedControllerOptions,
  keyedController,
  type SetupContext,
} from "@slipway/controller";
import { sleep } from "@slipway/core";
import { realClock } from "../../conventions/real-time.js";
import { type Decision, NOTHING_TO_DO } from "./actions.js";
import { EventQueue } from "./event-queue.js";
import { type Performer, perform, StaleDecision } from "./perform.js";

/** Enough that writes share a commit, whatever the pool's size. */
const CONCURRENCY = 64;
/** After this many lost races in a row, the key waits for its backoff. */
const MAX_ATTEMPTS = 8;
/** About ten times as long as it takes to go through a child. */
const REST_MS_PER_CHILD = 0.01;
const MIN_REST_MS = 5;

type Options<Subject> = Pick<
  KeyedControllerOptions,
  "name" | "watches" | "backoff" | "concurrency"
> &
  Readonly<{
    reads?: readonly Resource[];
    /** Default: `kube-controller-manager`. */
    fieldManager?: string;
    /** Called once the cache is filled. Gives what gathers a subject's facts and decides. */
    decider(context: SetupContext): (subject: Subject, now: number) => Decision | Promise<Decision>;
  }>;

/** Decides for each object of a kind whenever it changes. `name` is the source of its Events. */
export function decidingController<T extends ObjectHead>(
  kind: Kind<T, unknown>,
  { decider, reads = [], ...options }: Options<Stored<T>>,
): Controller {
  return decidingByKey({
    ...options,
    reads: [kind, ...reads],
    decider(context) {
      const decide = decider(context);
      const subjects = context.cache(kind);
      subjects.subscribe(({ key, current }) => current && context.enqueue(key));
      return (key, now) => {
        const subject = subjects.get(key);
        return subject ? decide(subject, now) : NOTHING_TO_DO;
      };
    },
  });
}

/** For work that outlasts its object, or concerns few of a kind. It queues its own keys. */
export function decidingByKey(options: Options<string>): Controller {
  const { decider, fieldManager = "kube-controller-manager", ...loop } = options;
  let decide: (key: string, now: number) => Decision | Promise<Decision>;
  let performer: Performer;
  return keyedController({
    concurrency: CONCURRENCY,
    ...loop,
    setup(context) {
      decide = decider(context);
      const events = new EventQueue(context, loop.name);
      performer = { cluster: context.cluster, events, fieldManager };
    },
    async reconcile(key, { clock, signal }) {
      for (let attempt = 1; ; attempt++) {
        const decision = await decide(key, clock.now());
        try {
          await perform(decision, performer);
        } catch (error) {
          if (error instanceof StaleDecision && attempt < MAX_ATTEMPTS) continue;
          throw error;
        } finally {
          await rest(decision, signal);
        }
        const { wakeAt } = decision;
        return wakeAt === undefined ? {} : { requeueAfter: Math.max(0, wakeAt - clock.now()) };
      }
    },
  });
}

/**
 * Lets the changes of a large owner's children gather, or each would cost a pass over them all.
 * This rations the processor, so it is in real time, whatever the cluster's clock says.
 */
async function rest({ scanned = 0 }: Decision, signal: AbortSignal): Promise<void> {
  const restMs = scanned * REST_MS_PER_CHILD;
  if (restMs >= MIN_REST_MS) await sleep(restMs, { clock: realClock, signal });
}
