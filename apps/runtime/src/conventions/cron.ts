// Kubernetes' cron dialect. Those of the JavaScript libraries have seconds, `L` and `#`, and differ
// on steps, on when both day fields must match, and on hours that a change of clocks skips or repeats.
import { parseDuration, SlipwayError } from "@slipway/core";

/** `isAny` is for `*` or `?` with no step but 1. */
type Values = Readonly<{ allowed: ReadonlySet<number>; isAny: boolean }>;
type Calendar = Readonly<Record<"minute" | "hour" | "day" | "month" | "weekday", Values>>;
type Cron = Calendar | Readonly<{ everyMs: number }>;

type Field = Readonly<{ min: number; max: number; names?: string }>;

const FIELDS: Readonly<Record<keyof Calendar, Field>> = {
  minute: { min: 0, max: 59 },
  hour: { min: 0, max: 23 },
  day: { min: 1, max: 31 },
  month: { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  weekday: { min: 0, max: 6, names: "sun mon tue wed thu fri sat" },
};

const DESCRIPTORS = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
/** Kubernetes looks no further for a schedule's next time. */
const HORIZON_MS = 5 * 366 * 24 * HOUR;
/** No change of clocks moves them by more. */
const MAX_SHIFT_HOURS = 2;

const invalidSchedule = (message: string) => new SlipwayError("INVALID_SCHEDULE", message);

/** Throws, with Kubernetes' message, what Kubernetes refuses. */
export function parseCron(text: string): Cron {
  const everyMs = text.startsWith("@every ") ? intervalOf(text.slice(7)) : undefined;
  if (everyMs !== undefined) return { everyMs: Math.max(1, Math.floor(everyMs / SECOND)) * SECOND };
  const spelled = text.startsWith("@") ? DESCRIPTORS.get(text) : text;
  if (spelled === undefined) throw invalidSchedule(`unrecognized descriptor: ${text}`);
  const parts = spelled.split(/\s+/).filter(Boolean);
  const fields = Object.entries(FIELDS);
  if (parts.length !== fields.length) {
    throw invalidSchedule(`expected exactly 5 fields, found ${parts.length}: [${parts.join(" ")}]`);
  }
  const parsed = fields.map(([name, field], index) => [
    name,
    parseField(parts[index] ?? "", field),
  ]);
  return Object.fromEntries(parsed);
}

/** Go also has units below a millisecond, which a schedule in whole seconds can do without. */
function intervalOf(text: string): number | undefined {
  return parseDuration(text.replace(/[\d.]+[nuµ]s/g, "0s"));
}

/** The values that the field at a position allows. Throws what Kubernetes refuses. */
export function parseFieldAt(position: number, text: string): Values {
  return parseField(text, Object.values(FIELDS)[position] as Field);
}

function parseField(text: string, field: Field): Values {
  const allowed = new Set<number>();
  let isAny = false;
  for (const range of text.split(",").filter(Boolean)) {
    const { start, end, step, isWhole } = parseRange(range, field);
    for (let value = start; value <= end; value += step) allowed.add(value);
    isAny ||= isWhole && step === 1;
  }
  return { allowed, isAny };
}

function parseRange(range: string, { min, max, names = "" }: Field) {
  const [span = "", stepText, extraStep] = range.split("/");
  const isWhole = span === "*" || span === "?";
  const bounds = isWhole ? [`${min}`, `${max}`] : span.split("-");
  if (bounds.length > 2) throw invalidSchedule(`too many hyphens: ${range}`);
  if (extraStep !== undefined) throw invalidSchedule(`too many slashes: ${range}`);
  const [start = min, end = stepText === undefined ? start : max] = bounds.map((text) => {
    const position = text ? names.split(" ").indexOf(text.toLowerCase()) : -1;
    return position < 0 ? wholeNumber(text) : min + position;
  });
  const step = wholeNumber(stepText ?? "1");
  const problem = (text: string) => invalidSchedule(`${text}: ${range}`);
  if (start < min) throw problem(`beginning of range (${start}) below minimum (${min})`);
  if (end > max) throw problem(`end of range (${end}) above maximum (${max})`);
  if (start > end) throw problem(`beginning of range (${start}) beyond end of range (${end})`);
  if (step === 0) throw problem("step of range should be a positive number");
  return { start, end, step, isWhole };
}

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw invalidSchedule(
    `failed to parse int from ${text}: strconv.Atoi: parsing "${text}": invalid syntax`,
  );
}

/** The first time after `after` at which the clocks of a zone match, in epoch ms. Infinity if never. */
export function nextOccurrence(cron: Cron, after: number, timeZone = "UTC"): number {
  if ("everyMs" in cron) return after - (after % SECOND) + cron.everyMs;
  for (let time = after - (after % MINUTE) + MINUTE; time < after + HORIZON_MS; ) {
    const wall = new Date(time + offsetAt(time, timeZone));
    const hour = wall.getUTCHours();
    const minute = wall.getUTCMinutes();
    const toNextHour = (60 - minute) * MINUTE;
    if (!matchesDay(cron, wall)) {
      time += toNextHour + Math.max(0, 23 - MAX_SHIFT_HOURS - hour) * HOUR;
    } else if (!cron.hour.allowed.has(hour)) time += toNextHour;
    else if (!cron.minute.allowed.has(minute)) time += MINUTE;
    else return time;
  }
  return Infinity;
}

/** If both day fields are restricted, either is enough. */
function matchesDay({ month, day, weekday }: Calendar, wall: Date): boolean {
  if (!month.allowed.has(wall.getUTCMonth() + 1)) return false;
  const isDay = day.allowed.has(wall.getUTCDate());
  const isWeekday = weekday.allowed.has(wall.getUTCDay());
  return day.isAny || weekday.isAny ? isDay && isWeekday : isDay || isWeekday;
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** A zone's offset at a time as RFC 3339 writes it, such as `+02:00` or `Z`. */
export function offsetText(time: number, timeZone: string): string {
  if (timeZone === "UTC") return "Z";
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  return /GMT(?!.00:00)([+-]\d\d:\d\d)/.exec(format.format(time))?.[1] ?? "Z";
}

/** How far a zone's clocks are ahead of UTC at a time, in ms. */
export function offsetAt(time: number, timeZone: string): number {
  return -Date.parse(`1970-01-01T00:00${offsetText(time, timeZone)}`);
}
