import { deepStrictEqual, throws } from "node:assert/strict";
import {
  type Amount,
  dominantCalculator,
  type MergeOperator,
  memoryCalculator,
  Timeline,
} from "@slipway/rle-alloc";

type Change = [kind: "add" | "remove", start: number, end: number, memory: number, cores: number];
type Pair = [memory: number, cores: number];
type Sample = [time: number, ...Pair];

type MergeCase = {
  kind: "merge";
  b: Change[];
  op: MergeOperator;
  start: number;
  end: number;
  calculator: "default" | "dominant";
  cluster: Pair;
} & ({ samples: Sample[] } | { error: "negative" });

type RleCase = { a: Change[] } & (
  | { kind: "intervals"; samples: Sample[] }
  | { kind: "shift"; delta: number; samples: Sample[] }
  | { kind: "minInInterval"; start: number; end: number; value: Pair }
  | { kind: "periodicMax"; tick: number; period: number; value: Pair }
  | MergeCase
);

const CALCULATORS = { default: memoryCalculator, dominant: dominantCalculator };

export function check(testCase: unknown): void {
  const expected = testCase as RleCase;
  const a = build(expected.a);
  switch (expected.kind) {
    case "intervals":
      checkSamples(a, expected.samples);
      break;
    case "shift":
      a.shift(expected.delta);
      checkSamples(a, expected.samples);
      break;
    case "minInInterval":
      checkAmount(a.min(expected), expected.value);
      break;
    case "periodicMax":
      checkAmount(a.periodicMax(expected.tick, expected.period), expected.value);
      break;
    case "merge":
      checkMerge(a, expected);
      break;
    default:
      throw new Error("Unknown kind of case.");
  }
}

function checkMerge(a: Timeline, expected: MergeCase): void {
  const [memory, cores] = expected.cluster;
  const merge = (): Timeline =>
    a.merge(build(expected.b), expected.op, {
      window: expected,
      calculator: CALCULATORS[expected.calculator],
      total: { memory, cores },
    });
  if ("error" in expected) throws(merge, { code: "NEGATIVE_AMOUNT" });
  else checkSamples(merge(), expected.samples);
}

function build(changes: readonly Change[]): Timeline {
  const timeline = new Timeline();
  for (const [kind, start, end, memory, cores] of changes) {
    timeline[kind]({ start, end }, { memory, cores });
  }
  return timeline;
}

function checkSamples(timeline: Timeline, samples: readonly Sample[]): void {
  for (const [time, ...pair] of samples) checkAmount(timeline.at(time), pair, time);
}

function checkAmount({ memory = 0n, cores = 0n }: Amount, expected: Pair, time?: number): void {
  deepStrictEqual({ time, amount: [memory, cores] }, { time, amount: expected.map(BigInt) });
}
