import { valueAt } from "../../conventions/value-at.js";
import { inParallel } from "../../pool/in-parallel.js";
import { readinessOf } from "../../readiness/readiness.js";
import { callsAbout } from "../journal.js";
import { type Item, JOB, placeOf } from "../objects/member.js";
import type { AttendantContext } from "./types.js";

/** Others wait until such a Job has completed, and it may not even start for days. */
export async function warnOfSuspendedPrerequisites(
  reserved: ReadonlySet<Item>,
  context: AttendantContext,
): Promise<void> {
  const { cluster, clock, journal, prerequisites } = context;
  async function check(job: Item): Promise<void> {
    if (!job.resource || job.readiness) return;
    // A Job that cannot be read fails in its own turn.
    const live = await cluster.get(job.resource, job.ref, callsAbout(job, context)).catch(() => {});
    const readiness = live && readinessOf(live, { now: clock.now(), isPrerequisite: true });
    if (readiness && readiness.state !== "waiting") return;
    if (live && reserved.has(job) && !isSuspended(live)) return;
    const why = reserved.has(job) ? "runs only in its Reservation's windows" : "is suspended";
    const effect = "and what comes after it waits until it has completed";
    const advice = "If that takes longer than --timeout, put it last in the order";
    journal.warn(`${placeOf(job)}: ${job.title} ${why}, ${effect}. ${advice}.`);
  }

  const jobs = [...prerequisites].filter(({ type }) => type === JOB);
  await inParallel(
    jobs.filter((job) => reserved.has(job) || isSuspended(job.object)),
    check,
  );
}

function isSuspended(job: Item["object"]): boolean {
  return valueAt(job, "spec", "suspend") === true;
}
