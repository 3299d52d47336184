import { CronJob, Job } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { followChildren } from "../../shared/children.js";
import { decidingController } from "../../shared/deciding.js";
import { decideCronJob } from "./decide.js";

export function cronJobController(): Controller {
  return decidingController(CronJob, {
    name: "cronjob-controller",
    reads: [Job],
    decider(context) {
      const jobsOf = followChildren(context, CronJob, Job);
      const allJobs = context.cache(Job);
      return (cronJob, now) => {
        const { namespace } = cronJob.metadata;
        const exists = (name: string) => allJobs.get({ namespace, name }) !== undefined;
        return decideCronJob(cronJob, { jobs: jobsOf(cronJob), exists }, now);
      };
    },
  });
}
