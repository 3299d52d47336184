// Each function gives the text that Go would write after reading the input, or why it would refuse.
import { SlipwayError } from "@slipway/core";
import { quantityOf } from "../conventions/amounts.js";

export type Unparsable = Readonly<{ error: string }>;

const QUANTITY_FORM = /^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$/;

export function canonicalQuantity(text: string): string | Unparsable {
  try {
    return quantityOf(text.trim()).canonical;
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    // Longer text is refused for its length, and the pattern would be slow on it.
    const hasForm = QUANTITY_FORM.test(text.trim().slice(0, 256));
    if (hasForm) return { error: "unable to parse quantity's suffix" };
    return { error: `quantities must match the regular expression '${QUANTITY_FORM.source}'` };
  }
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
/** Most times are ones that we wrote. Only 29 February needs a calendar. */
const PLAINLY_CANONICAL =
  /^2\d{3}-(?!02-29|02-3|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;
const ZERO_TIME = "0001-01-01T00:00:00";

/** Epoch milliseconds of the whole seconds, or NaN. Unlike `Date.parse`, it refuses 30 February. */
export function parseTime(text: string): number {
  const [, date, time, , zone] = RFC_3339.exec(text) ?? [];
  const isReal = new Date(`${date}T${time}Z`).toJSON()?.startsWith(`${date}T${time}`);
  return isReal ? Date.parse(`${date}T${time}${zone}`) : Number.NaN;
}

/** In UTC. Go writes its zero time as null. */
export function canonicalTime(text: string, withMicros: boolean): string | null | Unparsable {
  if (!withMicros && PLAINLY_CANONICAL.test(text)) return text;
  const epochMs = parseTime(text);
  const fraction = withMicros ? (/\.\d{6}(?!\d)/.exec(text)?.[0] ?? null) : "";
  if (Number.isNaN(epochMs) || fraction === null) {
    const layout = `2006-01-02T15:04:05${withMicros ? ".000000" : ""}Z07:00`;
    const zone = RFC_3339.exec(text)?.[4];
    // Go names the first part of the layout that fails. These two are the usual ones.
    const [rest, part] = zone && fraction === null ? [zone, ".000000"] : [text, "2006"];
    const why = `cannot parse ${JSON.stringify(rest)} as "${part}"`;
    return { error: `parsing time ${JSON.stringify(text)} as "${layout}": ${why}` };
  }
  const seconds = new Date(epochMs).toISOString().slice(0, -".000Z".length);
  return seconds === ZERO_TIME ? null : `${seconds}${fraction}Z`;
}

/** Line breaks are skipped and padding is required. The error never quotes the text. */
export function canonicalBase64(text: string): string | Unparsable {
  const compact = text.replace(/[\r\n]/g, "");
  const stray = compact.replace(/={1,2}$/, "").search(/[^A-Za-z0-9+/]/);
  const incomplete = compact.length % 4;
  if (stray < 0 && incomplete === 0) return Buffer.from(compact, "base64").toString("base64");
  const position = stray < 0 ? compact.length - incomplete : stray;
  return { error: `illegal base64 data at input byte ${position}` };
}
