// What is to become of a Pod.
import { inspect } from "node:util";
import { messageOf, parseDuration } from "@slipway/core";
import { controllerOf } from "../shared/children.js";
import type { LivePod } from "../shared/pods.js";
import type { Course, PodsOption } from "./options.js";

const COURSE = "slipway.dev/simulate";
const DELAY = "slipway.dev/simulate-after";
const COURSES: readonly Course[] = ["ready", "unready", "succeed", "fail", "image-error"];
const HOOKS = ["helm.sh/hook", "argocd.argoproj.io/hook"];

export type Script = Readonly<{
  course: Course;
  delayMs: number;
}>;

/** Gives the mistake instead, if the option or an annotation makes one. */
export function scriptOf(pod: LivePod, option: PodsOption | undefined): Script | string {
  const { annotations = {} } = pod.metadata;
  let chosen: unknown;
  try {
    // The option gets a copy, since the cache shares its objects.
    chosen = option?.(structuredClone(pod)) ?? undefined;
  } catch (error) {
    return `The pods option threw: ${messageOf(error)}`;
  }
  const stated = chosen ?? annotations[COURSE] ?? usualCourse(pod);
  const course = COURSES.find((it) => it === stated);
  if (!course) {
    const source =
      chosen === undefined ? `The annotation ${COURSE} is` : "The pods option returned";
    return `${source} ${inspect(stated)}. Use one of ${COURSES.join(", ")}.`;
  }
  const delay = annotations[DELAY] ?? "0";
  const delayMs = delay === "0" ? 0 : parseDuration(delay);
  if (delayMs === undefined) {
    return `The annotation ${DELAY} is ${inspect(delay)}. Use a duration, such as 90s or 1h30m.`;
  }
  return { course, delayMs };
}

function usualCourse(pod: LivePod): Course {
  const { annotations = {} } = pod.metadata;
  const isTask = controllerOf(pod)?.kind === "Job" || HOOKS.some((key) => key in annotations);
  return isTask && pod.spec.restartPolicy !== "Always" ? "succeed" : "ready";
}
