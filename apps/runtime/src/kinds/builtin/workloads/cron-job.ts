import type { CronJob } from "../../generated/types.js";
import type { TextRule } from "../../validation/field.js";
import { countsSpec, filling, type Group, type Rules } from "../rules.js";
import { validateJobSpec } from "./job.js";

// Kubernetes' cron dialect is narrower than that of the JavaScript libraries: no seconds, `L` or `#`.
type CronField = Readonly<{ min: number; max: number; names?: string }>;

const CRON_FIELDS: CronField[] = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31 },
  { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { min: 0, max: 6, names: "sun mon tue wed thu fri sat" },
];

const DESCRIPTOR =
  /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?(ns|us|ms|s|m|h))+)$/;

function rangeProblem(range: string, { min, max, names = "" }: CronField): string | undefined {
  const [span = "", step = "1", extraStep] = range.split("/");
  const bounds = span === "*" || span === "?" ? [`${min}`, `${max}`] : span.split("-");
  if (bounds.length > 2) return `too many hyphens: ${range}`;
  if (extraStep !== undefined) return `too many slashes: ${range}`;
  const named = (text: string) => (text ? names.split(" ").indexOf(text.toLowerCase()) : -1);
  const unreadable = [...bounds.filter((text) => named(text) < 0), step].find(
    (text) => !/^\d+$/.test(text),
  );
  if (unreadable !== undefined) {
    return `failed to parse int from ${unreadable}: strconv.Atoi: parsing "${unreadable}": invalid syntax`;
  }
  const [start = 0, end = start] = bounds.map((text) =>
    named(text) < 0 ? Number(text) : min + named(text),
  );
  if (start < min) return `beginning of range (${start}) below minimum (${min}): ${range}`;
  if (end > max) return `end of range (${end}) above maximum (${max}): ${range}`;
  if (start > end) return `beginning of range (${start}) beyond end of range (${end}): ${range}`;
  return Number(step) === 0 ? `step of range should be a positive number: ${range}` : undefined;
}

const schedule: TextRule = (text) => {
  if (text.includes("TZ"))
    return ["cannot use TZ or CRON_TZ in schedule, use timeZone field instead"];
  if (text.startsWith("@"))
    return DESCRIPTOR.test(text) ? [] : [`unrecognized descriptor: ${text}`];
  const parts = text.split(/\s+/).filter(Boolean);
  if (parts.length !== CRON_FIELDS.length) {
    return [`expected exactly 5 fields, found ${parts.length}: [${parts.join(" ")}]`];
  }
  const problems = CRON_FIELDS.flatMap((field, index) =>
    (parts[index]?.split(",") ?? [])
      .filter(Boolean)
      .flatMap((range) => rangeProblem(range, field) ?? []),
  );
  return problems.slice(0, 1);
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
