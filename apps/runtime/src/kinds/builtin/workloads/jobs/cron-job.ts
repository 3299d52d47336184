import { messageOf } from "@slipway/core";
import { parseCron } from "../../../../conventions/cron.js";
import type { CronJob } from "../../../../structs/generated/types.js";
import type { TextRule } from "../../../../validation/field.js";
import { countsSpec, filling, type Group, type Rules } from "../../rules.js";
import { validateJobSpec } from "./job.js";

const schedule: TextRule = (text) => {
  if (text.includes("TZ"))
    return ["cannot use TZ or CRON_TZ in schedule, use timeZone field instead"];
  try {
    parseCron(text);
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
};

/** Intl knows more, such as PST and IST, which are not in the time zone database. */
const THREE_LETTER_ZONES = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");

const timeZone: TextRule = (name) => {
  if (name === "") return ["timeZone must be nil or non-empty string"];
  const unknown = [`unknown time zone ${name}`];
  try {
    // Intl also takes offsets, and names in the wrong case.
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    const isMiscased = known !== name && known.toLowerCase() === name.toLowerCase();
    const isJavaName = /^[A-Z]{3}$/.test(name) && !THREE_LETTER_ZONES.includes(name);
    return isMiscased || isJavaName || !/^[A-Z]/.test(name) ? unknown : [];
  } catch {
    return unknown;
  }
};

/** The controller adds eleven characters to name each Job. */
const MAX_NAME_LENGTH = 52;

const cronJob: Rules<CronJob> = {
  ...countsSpec,
  validate({ metadata: { name = "" }, spec }, root) {
    const field = root.at("spec");
    field.at("schedule").needs(spec.schedule, schedule);
    field.at("timeZone").follows(spec.timeZone, timeZone);
    field.at("concurrencyPolicy").oneOf(spec.concurrencyPolicy, ["Allow", "Forbid", "Replace"]);
    field.allNonNegative(spec, [
      "startingDeadlineSeconds",
      "successfulJobsHistoryLimit",
      "failedJobsHistoryLimit",
    ]);
    const job = field.at("jobTemplate.spec");
    const { selector, manualSelector } = spec.jobTemplate.spec;
    validateJobSpec(spec.jobTemplate.spec, job);
    if (selector) job.at("selector").invalid(selector, "`selector` will be auto-generated");
    if (manualSelector) job.at("manualSelector").notSupported(true, ["nil", "false"]);
    if (name.length > MAX_NAME_LENGTH) {
      root.at("metadata.name").invalid(name, `must be no more than ${MAX_NAME_LENGTH} characters`);
    }
  },
};

export const cronJobs: Group = {
  defaults: {
    CronJobSpec: filling({
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
    }),
  },
  kinds: { CronJob: cronJob },
};
