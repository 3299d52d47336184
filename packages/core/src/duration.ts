import { checkOptions, invalidArgument } from "./arguments.js";

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ms|d|h|m|s)/g;

/**
 * Go's notation, such as `2h30m`, in milliseconds. Undefined if the text is not a duration.
 * With `days`, `d` stands for 24 hours.
 */
export function parseDuration(
  text: string,
  options: Readonly<{ days?: boolean }> = {},
): number | undefined {
  if (typeof text !== "string") throw invalidArgument("A duration", "a string", text);
  checkOptions(options, { days: "boolean" });
  if (!options.days && text.includes("d")) return undefined;
  const parts = [...text.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== text) return undefined;
  const lengths = parts.map(([, count, unit = ""]) => Number(count) * (UNIT_MS[unit] ?? 0));
  return Math.round(lengths.reduce((sum, length) => sum + length));
}
