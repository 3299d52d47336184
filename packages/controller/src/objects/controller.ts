import { type Kind, type KubeObject, keyOf, type ObjectHead, type Resource } from "@slipway/client";
import { Event } from "@slipway/client/kinds";
import { DefinitionError } from "../errors.js";
import { definitionOf } from "../kinds/definition.js";
import { LOOP_CHECKS, planLoop } from "../loop/loop-options.js";
import { inFull } from "../loop/working-cluster.js";
import { callable, dnsLabel, listOf, matching, resource, shape } from "../options.js";
import { type Controller, fromPlan } from "../plan.js";
import { resourceName } from "../resources.js";
import { type Rule, WRITE } from "../rights.js";
import { EVENT_NAMESPACE } from "./events.js";
import { type ObjectPlan, ObjectReconciler } from "./object-reconciler.js";
import type { ControllerOptions, NoUnknownFields } from "./types.js";

const checkOptions = shape(
  { reconcile: callable },
  {
    name: dnsLabel,
    owns: listOf(resource),
    finalize: callable,
    finalizer: matching("a name such as example.com/cleanup", /^[a-z0-9.-]+\/\w([-.\w]{0,61}\w)?$/),
    ...LOOP_CHECKS,
  },
);

/** A controller for the objects of one kind. It does nothing until it is given to `run`. */
export function controller<T extends ObjectHead = KubeObject, Reconcile = unknown>(
  kind: Kind<T, unknown>,
  options: ControllerOptions<NoInfer<T>> & NoUnknownFields<T, Reconcile>,
): Controller {
  resource(kind, "controller(kind)");
  const path = `controller(${kind.kind})`;
  checkOptions(options, path);
  const { name = kind.kind.toLowerCase(), owns = [] } = options;
  const misfit = kind.namespaced ? owns.findIndex(({ namespaced }) => !namespaced) : -1;
  if (misfit >= 0) {
    const problem = `a ${kind.kind} is in a namespace, so it cannot own a ${owns[misfit]?.kind}.`;
    const advice = 'Write it through context.cluster, with "rights", and delete it in "finalize".';
    throw new DefinitionError(`${path}.owns[${misfit}]`, `${problem} ${advice}`);
  }

  const plan = {
    kind,
    owns,
    manager: `${name}-controller`,
    finalizer: options.finalizer ?? `${definitionOf(kind) ? kind.group : "slipway.dev"}/${name}`,
    reconcile: options.reconcile.bind(options),
    finalize: options.finalize?.bind(options),
  } as unknown as ObjectPlan;
  const planned = planLoop(options, {
    cached: [kind, ...owns],
    subject: kind,
    keyFor: (reference, namespace) => keyOf(inFull(kind, reference, namespace)),
    attach(surroundings) {
      const reconciler = new ObjectReconciler(plan, surroundings);
      return (key, failures) => reconciler.reconcile(key, failures);
    },
  });
  const rights = [...planned.rights, ...writingRights(kind, owns, plan.finalize !== undefined)];
  return fromPlan({ ...planned, name, subject: resourceName(kind), rights });
}

function writingRights(kind: Resource, owns: readonly Resource[], finalizes: boolean): Rule[] {
  const rules: Rule[] = owns.map((owned) => ({ kind: owned, verbs: WRITE }));
  if (definitionOf(kind)) rules.push({ kind, subresource: "status", verbs: ["update", "patch"] });
  if (finalizes) rules.push({ kind, verbs: ["patch"] });
  // Where OwnerReferencesPermissionEnforcement is on, blockOwnerDeletion takes this right.
  if (owns.length > 0) rules.push({ kind, subresource: "finalizers", verbs: ["update"] });
  const namespace = kind.namespaced ? undefined : EVENT_NAMESPACE;
  return [...rules, { kind: Event, verbs: ["create", "patch"], namespace }];
}
