// Messages avoid the present time. One that holds it is written again at every review.

import { timestamp } from "@slipway/client";
import type { Interval, Shortfall } from "@slipway/rle-alloc";
import type { Refusal } from "../api/kinds.js";
import { MAX_SPAN_YEARS } from "../api/limits.js";
import { excessOver } from "./amounts.js";
import type { Request } from "./request.js";
import { breachBy, type Situation, shortfallsOf } from "./situation.js";
import { shortOf } from "./supply.js";
import { during, MAX_SPAN_MS, remainder, SECOND, since } from "./times.js";

/** How many occurrences later a series may begin before the search for a start is given up. */
const MAX_POSTPONEMENT = 100;

/** In each of these, `until` is when the mere passing of time may change the answer. */
type Explanation = Readonly<{ refusal: Refusal; until: number }>;
type Obstacle = Refusal & Readonly<{ until: number }>;
type Advice = Readonly<{ message: string; until: number }>;

/** Says what stands in the way of a request, by how much, and when it would fit. */
export function explainRefusal(request: Request, situation: Situation): Explanation {
  const { supply } = situation;
  const excess = excessOver(supply.capacity, request.demand);
  if (Object.keys(excess).length > 0) {
    const advice = "Ask for less, or enlarge the pool.";
    const message = `${shortOf(excess, supply)} even with the whole pool free. ${advice}`;
    return { refusal: { reason: "InsufficientCapacity", message }, until: Infinity };
  }

  const { windows, deadline } = request;
  const obstacle = obstacleTo(request, situation);
  const advice = adviseStart(request, situation);
  const isLate = !windows && deadline < Infinity;
  const sentences = [
    obstacle.message,
    ...(isLate ? [`No slot ends by the deadline, ${timestamp(deadline)}.`] : []),
    advice.message,
  ];
  const until = Math.min(nextChange(request, obstacle, situation.now), advice.until);
  return { refusal: { reason: obstacle.reason, message: sentences.join(" ") }, until };
}

function obstacleTo(request: Request, situation: Situation): Obstacle {
  const { supply, freeSlots, now } = situation;
  const { duration, notBefore, windows } = request;
  const soonest = { start: notBefore, end: notBefore + duration };
  const wanted = windows ?? [freeSlots.earliest(request) ?? soonest];
  const breach = breachBy(request, wanted, situation);
  if (breach) return { reason: "PolicyViolation", message: breach.message, until: breach.until() };

  const shortfalls = shortfallsOf(request, wanted, situation);
  const [first] = shortfalls as [Shortfall];
  // A slot that would open now moves with the clock, so only its first shortfall can be told.
  const isSliding = !windows && notBefore <= now;
  const isDown = ({ start, end }: Interval) => start <= first.start && first.start < end;
  const cause = supply.outages.some(isDown) ? ", during maintenance" : "";
  const when = isSliding ? since(first.start, now) : during(first, now);
  const others = !isSliding && shortfalls.length > 1 ? ", and later too" : "";
  const message = `${shortOf(first.missing, supply)} ${when}${cause}${others}.`;
  return { reason: "InsufficientCapacity", message, until: first.end };
}

function adviseStart(request: Request, situation: Situation): Advice {
  const { rules, now } = situation;
  const fit = earliestFit(request, { ...situation, rules: { ...rules, horizon: Infinity } });
  if (!fit && request.schedule) {
    const searched = `${MAX_POSTPONEMENT} occurrences and ${MAX_SPAN_YEARS} years`;
    return { message: `No start within ${searched} would fit.`, until: Infinity };
  }
  if (!fit || fit.end - fit.start > rules.horizon) {
    return { message: "No start would fit, so ask for less.", until: Infinity };
  }
  const earliest = `The earliest start that would fit is ${timestamp(fit.start)}`;
  const allowedAt = fit.end - rules.horizon;
  if (allowedAt <= now) return { message: `${earliest}.`, until: Infinity };
  const message = `${earliest}, which the pool's horizon allows from ${timestamp(allowedAt)}.`;
  return { message, until: allowedAt };
}

/** From the first start to the last end, of what was asked for or later, and past any deadline. */
function earliestFit(request: Request, situation: Situation): Interval | undefined {
  const { rules, now } = situation;
  const { demand, duration, schedule, windows } = request;
  if (!schedule || !windows) {
    const notBefore = windows ? (remainder(windows, now)[0]?.start ?? now) : request.notBefore;
    return rules.slots.earliest({ demand, duration, notBefore });
  }
  const latest = schedule(0) + MAX_SPAN_MS;
  for (let skipped = 0; skipped <= MAX_POSTPONEMENT && schedule(skipped) <= latest; ) {
    const series = windows.map((_, index) => {
      const start = schedule(skipped + index);
      return { start, end: start + duration };
    });
    const blockedFrom =
      shortfallsOf(request, series, situation).at(-1)?.start ??
      breachBy(request, series, situation)?.from;
    if (blockedFrom === Infinity) return undefined;
    if (blockedFrom === undefined) {
      return { start: schedule(skipped), end: schedule(skipped + series.length - 1) + duration };
    }
    // A later series does no better there, until it leaves out an occurrence that plays a part.
    skipped += series.findIndex(({ end }) => end > blockedFrom) + 1;
  }
  return undefined;
}

function nextChange(request: Request, obstacle: Obstacle, now: number): number {
  const { windows, schedule, deadline, duration } = request;
  if (!windows) return deadline - duration + SECOND;
  // A series moves on as each occurrence passes, and a fixed window shrinks.
  if (schedule && schedule(0) >= now) return schedule(0) + SECOND;
  return obstacle.until;
}
