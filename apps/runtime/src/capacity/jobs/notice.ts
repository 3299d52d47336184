import type { Reservation } from "../api/kinds.js";
import { readJobSettings } from "../api/reservation.js";
import { isTimestamp } from "../api/windows.js";
import type { Warning } from "./orders.js";

/** `dueAt` is in epoch ms. */
export type Notice = Readonly<{ dueAt: number; warning: Warning }>;

/** What `warnBefore` owes a running Job. A window that another carries on from does not count as closing. */
export function closingNotice(
  reservations: readonly Reservation[],
  time: string,
): Notice | undefined {
  if (!reservations.some(({ spec }) => spec.warnBefore)) return undefined;
  const windows = reservations.flatMap(({ status }) => status?.windows ?? []);
  let closesAt = time;
  for (const { start, end } of windows.sort((a, b) => a.start.localeCompare(b.start))) {
    if (start <= closesAt && closesAt < end) closesAt = end;
  }
  if (closesAt === time || !isTimestamp(closesAt)) return undefined;

  const notices = reservations.flatMap(({ metadata, spec, status }): Notice[] => {
    const { warnBeforeMs } = readJobSettings(spec);
    const isLast = status?.windows?.some(({ end }) => end === closesAt);
    if (!warnBeforeMs || !isLast) return [];
    const message =
      `The window of the Reservation ${metadata.name} closes at ${closesAt}. ` +
      "The Job will then be suspended, which ends its Pods.";
    const warning = { reason: "WindowClosing", message };
    return [{ dueAt: Date.parse(closesAt) - warnBeforeMs, warning }];
  });
  return notices.sort((a, b) => a.dueAt - b.dueAt)[0];
}
