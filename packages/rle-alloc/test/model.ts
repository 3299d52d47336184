import fc from "fast-check";
import { expect } from "vitest";
import { Timeline } from "../src/index.js";

// The model of a timeline is a function from an instant to `[memory, cores]`.

export const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at);

export const windowIn = (start, end) =>
  fc
    .tuple(fc.integer({ min: start, max: end }), fc.integer({ min: start, max: end }))
    .map((ends) => ({ start: Math.min(...ends), end: Math.max(...ends) }));

/** Few levels, so that neighbours often turn out equal. */
export const pair = fc.tuple(fc.integer({ min: -1, max: 2 }), fc.integer({ min: -1, max: 2 }));

export const changes = fc.array(fc.tuple(windowIn(-10, 10), pair), { maxLength: 8 });

export const INSTANTS = range(-12, 13);

export const contains = ({ start, end }, time) => start <= time && time < end;

export function amountOf([memory, cores]) {
  const entries = Object.entries({ memory, cores }).filter(([, value]) => value !== 0);
  return Object.fromEntries(entries.map(([name, value]) => [name, BigInt(value)]));
}

export function build(list) {
  const timeline = new Timeline();
  for (const [window, amount] of list) timeline.add(window, amountOf(amount));
  const model = (time) =>
    list
      .filter(([window]) => contains(window, time))
      .reduce((sum, [, amount]) => [sum[0] + amount[0], sum[1] + amount[1]], [0, 0]);
  return { timeline, model };
}

export function stepsOf(model) {
  const changed = INSTANTS.filter((at) => String(model(at)) !== String(model(at - 1)));
  return changed.map((at) => ({ at, amount: amountOf(model(at)) }));
}

export function extreme(pick, pairs) {
  return amountOf([0, 1].map((component) => pick(...pairs.map((each) => each[component]))));
}

export const withCode = (code) => expect.objectContaining({ code });
