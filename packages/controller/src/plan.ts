import type { Resource } from "@slipway/client";
import { DefinitionError } from "./errors.js";
import type { LoopPlan } from "./loop/loop.js";
import { expecting, listOf } from "./options.js";
import type { Rule } from "./rights.js";
import type { Admission } from "./webhooks/admission.js";

/** What `run` and `manifestsFor` take. It holds no state, so any number of runs can share it. */
export interface Controller {
  readonly name: string;
  /** Not for use outside this package. */
  readonly "~plan": unknown;
}

/** What a controller needs from a run, and from its role. */
export type Plan = Readonly<{
  name: string;
  /** What it is a controller of, such as `webapps.example.com`. The Lease is named after these. */
  subject: string;
  /** Every kind that it names. */
  kinds: readonly Resource[];
  rights: readonly Rule[];
  loop?: LoopPlan;
  admission?: Admission;
}>;

export function fromPlan(plan: Plan): Controller {
  return Object.freeze({ name: plan.name, "~plan": plan });
}

const checkControllers = listOf(
  expecting("what controller() or admission() returns", (value) => "~plan" in Object(value)),
  { mayBeEmpty: false },
);

export function plansOf(controllers: readonly Controller[], path: string): Plan[] {
  checkControllers(controllers, path);
  const names = controllers.map(({ name }) => name);
  const index = names.findIndex((name, position) => names.indexOf(name) < position);
  if (index >= 0) {
    const problem = `another is also named ${names[index]}. Give one of them a "name".`;
    throw new DefinitionError(`${path}[${index}]`, problem);
  }
  return controllers.map((controller) => controller["~plan"] as Plan);
}
