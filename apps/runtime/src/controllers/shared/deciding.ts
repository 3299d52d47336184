// The thin loop around a pure decision.
import type { Kind, ObjectHead, Resource, Stored } from "@slipway/client";
import {
  type Controller,
  EventRecorder,
  type KeyedControllerOptions,
  keyedController,
  type SetupContext,
} from "@slipway/controller";
import { type Decision, NOTHING_TO_DO } from "./actions.js";
import { type Performer, perform, StaleDecision } from "./perform.js";

/** Enough that writes share a commit, whatever the pool's size. */
const CONCURRENCY = 64;
/** After this many lost races in a row, the key waits for its backoff. */
const MAX_ATTEMPTS = 8;

type Options<Subject> = Pick<KeyedControllerOptions, "name" | "watches" | "backoff"> &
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
    ...loop,
    concurrency: CONCURRENCY,
    setup(context) {
      decide = decider(context);
      const events = new EventRecorder(context, loop.name);
      performer = { cluster: context.cluster, events, fieldManager };
    },
    async reconcile(key, { clock }) {
      for (let attempt = 1; ; attempt++) {
        const decision = await decide(key, clock.now());
        try {
          await perform(decision, performer);
        } catch (error) {
          if (error instanceof StaleDecision && attempt < MAX_ATTEMPTS) continue;
          throw error;
        }
        const { wakeAt } = decision;
        return wakeAt === undefined ? {} : { requeueAfter: Math.max(0, wakeAt - clock.now()) };
      }
    },
  });
}
