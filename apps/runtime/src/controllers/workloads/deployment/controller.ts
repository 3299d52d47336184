import { fromLabelSelector } from "@slipway/bimultimap";
import { Deployment, Pod, ReplicaSet } from "@slipway/client/kinds";
import type { Controller, SetupContext } from "@slipway/controller";
import type { Live } from "../../shared/actions.js";
import { controllerOf, followChildren } from "../../shared/children.js";
import { decidingController } from "../../shared/deciding.js";
import { isTerminal } from "../../shared/pods.js";
import { decideDeployment } from "./decide.js";
import { isRecreate, type LiveReplicaSet } from "./rollout.js";

export function deploymentController(): Controller {
  return decidingController(Deployment, {
    name: "deployment-controller",
    // Few, so that in a rush each waits its turn, and one status tells of many changes.
    concurrency: 8,
    reads: [ReplicaSet, Pod],
    decider(context) {
      const replicaSets = context.cache(ReplicaSet);
      const replicaSetsOf = followChildren(context, Deployment, ReplicaSet, ({ spec }) =>
        fromLabelSelector(spec.selector),
      );
      const hasRunningPods = followEndingPods(context);
      return (deployment, now) => {
        const { namespace } = deployment.metadata;
        const isNameTaken = (name: string) => replicaSets.get({ namespace, name }) !== undefined;
        const facts = { replicaSets: replicaSetsOf(deployment), isNameTaken, hasRunningPods };
        return decideDeployment(deployment, facts, now);
      };
    },
  });
}

/** `Recreate` waits for terminating Pods, which no ReplicaSet's status counts. */
function followEndingPods({ cache, enqueue }: SetupContext): (set: LiveReplicaSet) => boolean {
  const controllerName = (child: Live) => ({
    namespace: child.metadata.namespace,
    name: controllerOf(child)?.name ?? "",
  });
  cache(Pod).subscribe(({ previous, current }) => {
    if (!previous || (current && !isTerminal(current))) return;
    const set = cache(ReplicaSet).get(controllerName(previous));
    const deployment = set && cache(Deployment).get(controllerName(set));
    if (deployment && isRecreate(deployment)) enqueue(deployment.metadata);
  });
  const byController = cache(Pod).index("controller", (pod) => controllerOf(pod)?.uid);
  return (set) => !byController.get(set.metadata.uid).every(isTerminal);
}
