import { keyOf } from "@slipway/client";
import { type Duration, millisecondsOf } from "../duration.js";
import { callable, dnsLabel, duration, shape } from "../options.js";
import { type Controller, fromPlan } from "../plan.js";
import { type KeyedContext, keyedContext } from "./context.js";
import { LOOP_CHECKS, type LoopOptions, planLoop } from "./loop-options.js";
import { Reads } from "./reads.js";
import { checkResult, type Optional } from "./result.js";

export interface KeyedControllerOptions extends LoopOptions {
  /** For logs and metrics. */
  readonly name: string;
  reconcile(
    key: string,
    context: KeyedContext,
  ): Optional<Readonly<{ requeueAfter?: Duration | undefined }>>;
}

const checkOptions = shape({ name: dnsLabel, reconcile: callable }, LOOP_CHECKS);
const keyedResult = shape({}, { requeueAfter: duration });

/**
 * A controller whose keys are any text, and which writes nothing but what `reconcile` does: no
 * status, finalizer or Event. It suits work that spans objects, or outlasts them.
 */
export function keyedController(options: KeyedControllerOptions): Controller {
  checkOptions(options, `keyedController(${options?.name ?? ""})`);
  const planned = planLoop(options, {
    cached: [],
    keyFor: (name) =>
      typeof name === "string" ? name : keyOf({ namespace: name.namespace ?? "", name: name.name }),
    attach(surroundings) {
      const reads = new Reads(surroundings.view, surroundings.enqueue);
      return async (key) => {
        reads.reset(key);
        const result = await options.reconcile(key, keyedContext(surroundings, reads, key, ""));
        checkResult(keyedResult, result);
        return millisecondsOf(result?.requeueAfter);
      };
    },
  });
  return fromPlan({ ...planned, name: options.name, subject: options.name });
}
