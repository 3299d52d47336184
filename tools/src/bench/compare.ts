// How the data structures are measured. The drivers in tools/peers follow the same method.

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { times } from "./inputs.js";
import type { BenchLine, BenchSuite } from "./line.js";
import { median } from "./measure.js";

const WARM_UP_MS = 300;
const SAMPLE_MS = 60;
const ROUNDS = 7;
const RELIABLE_BYTES = 8_000_000;

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

export const SIZES = [
  { size: 1000, suffix: "1k" },
  { size: 10_000, suffix: "10k" },
  { size: 100_000, suffix: "100k" },
];

/** The time per step, and the sum of what the steps of the first batch returned. */
export type Measurement = Readonly<{ nanos: number; checksum: number }>;

/** Takes steps for at least this long, and says what one cost. */
export type Sampler = (leastMs: number) => Promise<Measurement>;

type Timing = Readonly<{ warmUpMs?: number; sampleMs?: number }>;

/** The time of the whole process, so that the work of V8's other threads counts against us. */
function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Batches are taken in turn, so that a fast side does not just revisit what is in its caches.
 * Reading the CPU time costs more than some batches do, so the clock times those, and the sum is
 * scaled by the CPU time that the whole sample got. `undo` is not counted.
 */
export function sampler<Input>(
  batches: readonly (readonly Input[])[],
  step: (input: Input) => number | Promise<number>,
  undo?: (input: Input) => void,
): Sampler {
  let round = 0;
  let checksum = 0;
  return async (leastMs) => {
    const began = { clock: performance.now(), cpu: cpuMs() };
    let spentMs = 0;
    let steps = 0;
    for (; spentMs < leastMs; round++) {
      const batch = batches[round % batches.length] ?? [];
      let sum = 0;
      const start = performance.now();
      for (const input of batch) {
        const result = step(input);
        sum += typeof result === "number" ? result : await result;
      }
      spentMs += performance.now() - start;
      steps += batch.length;
      if (round === 0) checksum = sum;
      if (undo) for (const input of batch) undo(input);
    }
    const cpuShare = (cpuMs() - began.cpu) / (performance.now() - began.clock);
    return { nanos: (spentMs * cpuShare * 1e6) / steps, checksum };
  };
}

/** Warms each side up, has them take turns, and gives the median of each. */
export async function alternate<Sides extends readonly Sampler[]>(
  sides: Sides,
  { warmUpMs = WARM_UP_MS, sampleMs = SAMPLE_MS }: Timing = {},
): Promise<{ [At in keyof Sides]: Measurement }> {
  const runs = [];
  for (const sample of sides) {
    const { checksum } = await sample(warmUpMs);
    runs.push({ sample, checksum, samples: [] as number[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { sample, samples } of runs) samples.push((await sample(sampleMs)).nanos);
  }
  const medians = runs.map(({ checksum, samples }) => ({ checksum, nanos: median(samples) }));
  return medians as { [At in keyof Sides]: Measurement };
}

/** The nanoseconds for a step of what has no peer. */
export async function measure(sample: Sampler): Promise<number> {
  const [{ nanos }] = await alternate([sample] as const, { warmUpMs: 60, sampleMs: 30 });
  return nanos;
}

/** One line of a report. Fails if the two sides did not compute the same thing. */
export async function compare(
  name: string,
  ourSampler: Sampler,
  peerSampler: Sampler,
  options: Timing & Readonly<{ peerName: string; unit: string; nanosPerUnit: number }>,
): Promise<BenchLine> {
  const [ours, peer] = await alternate([ourSampler, peerSampler] as const, options);
  if (peer.checksum !== ours.checksum) {
    throw new Error(`${name}: our checksum is ${ours.checksum}, the peer's is ${peer.checksum}.`);
  }
  const { unit, peerName, nanosPerUnit } = options;
  return {
    case: name,
    unit,
    ours: ours.nanos / nanosPerUnit,
    peer: peer.nanos / nanosPerUnit,
    peerName,
    ratio: peer.nanos / ours.nanos,
  };
}

/** Ends a run with its headline, on standard error: the mean and the range of all its ratios. */
export function summarised(run: BenchSuite["run"]): BenchSuite["run"] {
  return async function* (options) {
    const ratios: number[] = [];
    for await (const line of run(options)) {
      if (line.ratio !== null) ratios.push(line.ratio);
      yield line;
    }
    if (ratios.length === 0) return;
    const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
    const range = `${Math.min(...ratios).toFixed(2)}x to ${Math.max(...ratios).toFixed(2)}x`;
    console.error(`Geometric mean of ${ratios.length} cases: ${mean.toFixed(2)}x, from ${range}`);
  };
}

/** The memory fields of a line. They count the structure alone, not the inputs that it points to. */
export function memoryPerItem(
  items: number,
  ours: number,
  peer = Number.NaN,
): Record<string, number> {
  return { bytesPerItem: Math.round(ours / items), peerBytesPerItem: Math.round(peer / items) };
}

/** Builds a value, and says by how many bytes the live heap grew. */
export function heapGrowth<T>(build: () => T): { value: T; bytes: number } {
  const before = liveHeap();
  const value = build();
  return { value, bytes: liveHeap() - before };
}

/** Like `heapGrowth`, but a small value is weighed among many, or compiled code would outweigh it. */
export function retained<T>(build: () => T): { value: T; bytes: number } {
  const { value, bytes } = heapGrowth(build);
  if (bytes >= RELIABLE_BYTES) return { value, bytes };
  const copies = Math.ceil(RELIABLE_BYTES / Math.max(bytes, RELIABLE_BYTES / 100));
  return { value, bytes: heapGrowth(() => times(copies, build)).bytes / copies };
}

function liveHeap(): number {
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
