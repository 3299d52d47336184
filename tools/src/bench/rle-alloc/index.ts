import { type Amount, type Interval, Timeline } from "@slipway/rle-alloc";
import {
  compare,
  measure,
  memoryPerItem,
  retained,
  type Sampler,
  SIZES,
  sampler,
  summarised,
} from "../compare.js";
import { inBatches, seededRandom, times } from "../inputs.js";
import type { BenchOptions } from "../line.js";
import { prepareYarn } from "./yarn.js";

type Input = Readonly<{
  steps: { at: number; memory: number; cores: number }[];
  booking: { memory: number; cores: number };
  /** Each covers two or three steps. */
  shortWindows: Interval[][];
  /** Each covers half of all steps. */
  longWindows: Interval[][];
}>;

/** The JVM takes longer to warm up. */
const PEER = { peerName: "Hadoop YARN 3.3.4", unit: "µs", nanosPerUnit: 1000, warmUpMs: 1000 };
const STEP_LENGTH = 10;
const MOST_MEMORY = 64 * 1024;

function createInput(size: number): Input {
  const random = seededRandom();
  // Cores alternate between odd and even, so that no two neighbours are equal and get joined.
  const steps = times(size, (n) => ({
    at: n * STEP_LENGTH,
    memory: n === size - 1 ? 0 : MOST_MEMORY - 1024 * random(63),
    cores: n === size - 1 ? 0 : 1 + 2 * random(16) + (n % 2),
  }));
  // No window ends on a step, where the peer would count the step as inside.
  const window = (stepCount: number): Interval => {
    const start = random(size - stepCount - 2) * STEP_LENGTH + 3;
    return { start, end: start + stepCount * STEP_LENGTH + 2 };
  };
  return {
    steps,
    booking: { memory: 1024, cores: 1 },
    shortWindows: inBatches(
      times(10_000, () => window(2)),
      size === 100_000 ? 5 : 50,
    ),
    longWindows: inBatches(
      times(1000, () => window(size / 2)),
      5,
    ),
  };
}

function build({ steps }: Input): Timeline {
  return new Timeline(steps.map(({ at, ...amount }) => ({ at, amount })));
}

function total({ memory = 0n, cores = 0n }: Amount): number {
  return Number(memory + cores);
}

const COMPARED: Record<string, (use: Timeline, input: Input) => Sampler> = {
  at: (use, input) => sampler(input.shortWindows, ({ start }) => total(use.at(start))),
  "min-short": (use, input) => sampler(input.shortWindows, (window) => total(use.min(window))),
  "min-long": (use, input) => sampler(input.longWindows, (window) => total(use.min(window))),
  merge: (use, input) => {
    const other = build(input);
    return sampler(input.longWindows, (window) => {
      const middle = Math.floor((window.start + window.end) / 2);
      return total(use.merge(other, "add", { window }).at(middle));
    });
  },
  add: (use, { shortWindows, booking }) => {
    const step = (window: Interval): number => {
      use.add(window, booking);
      return total(use.at(window.start));
    };
    return sampler(shortWindows, step, (window) => use.remove(window, booking));
  },
};

/** What the peer has nothing like. These are further fields of the `add` lines. */
async function uncompared(use: Timeline): Promise<Record<string, number>> {
  const all = { memory: MOST_MEMORY };
  // The worst case: the only slot lies after the last step.
  const request = { demand: all, capacity: all, duration: 1, notBefore: 0 };
  const slot = await measure(sampler([[use]], () => use.earliestSlot(request)?.start ?? 0));
  const roundTrip = await measure(sampler([[use]], () => Timeline.decode(use.encode()).size));
  return {
    slotSearchMs: slot / 1e6,
    encodeDecodeMs: roundTrip / 1e6,
    encodedBytesPerItem: use.encode().length / use.size,
  };
}

export const run = summarised(async function* ({ wants }: BenchOptions) {
  const startYarn = prepareYarn();
  for (const { size, suffix } of SIZES) {
    const wanted = Object.entries(COMPARED).filter(([kind]) => wants(`${kind}-${suffix}`));
    if (wanted.length === 0) continue;
    const input = createInput(size);
    const { value: use, bytes } = retained(() => build(input));

    const peer = await startYarn(input);
    try {
      for (const [kind, samplerOf] of wanted) {
        yield {
          ...(await compare(`${kind}-${suffix}`, samplerOf(use, input), peer.sampler(kind), PEER)),
          ...memoryPerItem(size, bytes, peer.bytes.steps),
          ...(kind === "add" && (await uncompared(build(input)))),
        };
      }
    } finally {
      peer.close();
    }
  }
});
