import type { Kind, Resource } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { controllerOf, followChildren } from "../../shared/children.js";
import { decidingController } from "../../shared/deciding.js";
import { decideReplicas, type Replicator, selectorOf } from "./decide.js";

/** For ReplicaSets or for ReplicationControllers. */
export function replicaController(name: string, resource: Resource): Controller {
  const kind: Kind<Replicator, unknown> = resource;
  return decidingController(kind, {
    name,
    // Few, so that in a rush each waits its turn, and one status tells of many Pods.
    concurrency: 12,
    reads: [Pod],
    decider(context) {
      const podsOf = followChildren(context, kind, Pod, selectorOf);
      const byController = context.cache(kind).index("controller", (set) => controllerOf(set)?.uid);
      return (set, now) => {
        const relatedPods = () => byController.get(controllerOf(set)?.uid ?? "").flatMap(podsOf);
        const pods = podsOf(set);
        return { ...decideReplicas(set, { pods, relatedPods }, now), scanned: pods.length };
      };
    },
  });
}
