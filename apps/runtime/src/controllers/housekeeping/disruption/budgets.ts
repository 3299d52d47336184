import { fromLabelSelector } from "@slipway/bimultimap";
import { nameOf } from "@slipway/client";
import { Pod, PodDisruptionBudget } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { decidingController } from "../../shared/deciding.js";
import { followSelectedPods } from "../selected-pods.js";
import { decideBudget, type LiveBudget, needsScale } from "./budget-status.js";
import { ownersScale, SCALED_KINDS } from "./owners-scale.js";

function selectorOf({ spec }: LiveBudget) {
  return spec.selector && fromLabelSelector(spec.selector);
}

export function budgetController(): Controller {
  return decidingController(PodDisruptionBudget, {
    name: "disruption-controller",
    reads: [Pod, ...SCALED_KINDS],
    decider(context) {
      const { cache, enqueue } = context;
      const podsOf = followSelectedPods(context, PodDisruptionBudget, { selectorOf });
      const byNamespace = cache(PodDisruptionBudget).index("namespace", (budget) =>
        needsScale(budget) ? budget.metadata.namespace : undefined,
      );
      // An owner's scale can change while its Pods do not, as when a quota refuses more.
      for (const kind of SCALED_KINDS) {
        cache(kind).subscribe(({ previous, current }) => {
          if (previous?.spec?.replicas === current?.spec?.replicas) return;
          const { namespace = "" } = (current ?? previous)?.metadata ?? {};
          for (const budget of byNamespace.get(namespace)) enqueue(nameOf(budget));
        });
      }
      return async (budget, now) => {
        const pods = podsOf(budget);
        const scale = needsScale(budget) ? await ownersScale(pods, context) : undefined;
        return { ...decideBudget(budget, pods, scale, now), scanned: pods.length };
      };
    },
  });
}
