import { fromLabelSelector } from "@slipway/bimultimap";
import { nameOf } from "@slipway/client";
import { Job, Pod } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { NOTHING_TO_DO } from "../../shared/actions.js";
import { controllerOf, followChildren } from "../../shared/children.js";
import { decidingByKey, decidingController } from "../../shared/deciding.js";
import type { LivePod } from "../../shared/pods.js";
import { decideJob } from "./decide.js";
import { endOf, isManagedElsewhere, isTracked, type LiveJob, untrack } from "./job.js";

export function jobController(): Controller {
  return decidingController(Job, {
    name: "job-controller",
    reads: [Pod],
    // As in Kubernetes, a Job whose Pods are refused tries at least once a minute.
    backoff: { maxMs: 60_000 },
    decider(context) {
      const selectorOf = ({ spec }: LiveJob) => fromLabelSelector(spec.selector);
      const podsOf = followChildren(context, Job, Pod, selectorOf);
      return (job, now) => {
        const pods = podsOf(job);
        return { ...decideJob(job, pods, now), scanned: pods.length };
      };
    },
  });
}

/** Takes the tracking finalizer from Pods that no Job will count: theirs has ended, gone or let go. */
export function strayJobPodController(): Controller {
  return decidingByKey({
    name: "job-pod-releaser",
    reads: [Job, Pod],
    decider({ cache, enqueue }) {
      const [jobs, pods] = [cache(Job), cache(Pod)];
      const tracked = pods.index("job", (pod) => (isTracked(pod) ? controllerOf(pod)?.uid : []));
      function isStray(pod: LivePod | undefined): pod is LivePod {
        if (!pod || !isTracked(pod)) return false;
        const owner = controllerOf(pod);
        if (owner?.kind !== Job.kind) return !owner;
        const job = jobs.get({ ...nameOf(pod), name: owner.name });
        if (job?.metadata.uid !== owner.uid) return true;
        return endOf(job) !== undefined && !isManagedElsewhere(job);
      }

      pods.subscribe(({ key, current }) => isStray(current) && enqueue(key));
      jobs.subscribe(({ previous, current }) => {
        const isUnderWay =
          current?.metadata.uid === previous?.metadata.uid && current && !endOf(current);
        if (!previous || isUnderWay) return;
        for (const pod of tracked.get(previous.metadata.uid)) enqueue(nameOf(pod));
      });
      return (key) => {
        const pod = pods.get(key);
        return isStray(pod) ? { actions: [untrack(pod)] } : NOTHING_TO_DO;
      };
    },
  });
}
