import { ControllerRevision, PersistentVolumeClaim, Pod, StatefulSet } from "@slipway/client/kinds";
import type { Controller, SetupContext } from "@slipway/controller";
import { followChildren } from "../../shared/children.js";
import { decidingController } from "../../shared/deciding.js";
import { followRevisions, selectorOf } from "../revisions.js";
import { decideStatefulSet } from "./decide.js";
import { claimPrefix } from "./identity.js";

export function statefulSetController(): Controller {
  return decidingController(StatefulSet, {
    name: "statefulset-controller",
    reads: [Pod, ControllerRevision, PersistentVolumeClaim],
    decider(context) {
      const podsOf = followChildren(context, StatefulSet, Pod, selectorOf);
      const revisionsOf = followRevisions(context, StatefulSet);
      const claims = context.cache(PersistentVolumeClaim);
      followClaims(context);
      return (set, now) => {
        const claimNamed = (name: string) =>
          claims.get({ namespace: set.metadata.namespace, name });
        const facts = { ...revisionsOf(set), pods: podsOf(set), claimNamed };
        return { ...decideStatefulSet(set, facts, now), scanned: facts.pods.length };
      };
    },
  });
}

/** Most claims have no owner, so only their names lead to their StatefulSet. */
function followClaims({ cache, enqueue }: SetupContext): void {
  const byPrefix = cache(StatefulSet).index("claim-prefix", (set) =>
    set.spec.volumeClaimTemplates?.map(
      ({ metadata }) => `${set.metadata.namespace}/${claimPrefix(set, metadata.name)}`,
    ),
  );
  cache(PersistentVolumeClaim).subscribe(({ key }) => {
    for (const set of byPrefix.get(key.replace(/-\d+$/, ""))) enqueue(set.metadata);
  });
}
