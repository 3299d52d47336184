import { ControllerRevision, DaemonSet, Node, Pod } from "@slipway/client/kinds";
import type { Controller, SetupContext } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { followChildren } from "../../shared/children.js";
import { decidingController } from "../../shared/deciding.js";
import { followRevisions, selectorOf } from "../revisions.js";
import { followFailures } from "./backoff.js";
import { decideDaemonSet } from "./decide.js";

export function daemonSetController(): Controller {
  return decidingController(DaemonSet, {
    name: "daemonset-controller",
    reads: [Pod, Node, ControllerRevision],
    decider(context) {
      const podsOf = followChildren(context, DaemonSet, Pod, selectorOf);
      const revisionsOf = followRevisions(context, DaemonSet);
      const retryTimeOf = followFailures(context);
      followNodes(context);
      return (set, now) => {
        const nodes = [...context.cache(Node).values()];
        const retryAt = (node: string) => retryTimeOf(set, node);
        const facts = { ...revisionsOf(set), pods: podsOf(set), nodes, retryAt };
        return { ...decideDaemonSet(set, facts, now), scanned: nodes.length + facts.pods.length };
      };
    },
  });
}

/** Only a Node's labels and taints bear on which daemons it gets. */
function followNodes({ cache, enqueue }: SetupContext): void {
  const bearing = (node: Node | undefined) =>
    node && [node.metadata.labels ?? {}, node.spec?.taints ?? []];
  cache(Node).subscribe(({ previous, current }) => {
    if (jsonEqual(bearing(previous), bearing(current))) return;
    for (const set of cache(DaemonSet).values()) enqueue(set.metadata);
  });
}
