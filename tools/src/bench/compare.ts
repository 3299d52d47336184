// How the data structures are measured. The drivers in tools/peers follow the same method.
import { execFileSync } from "node:child_process";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { BenchLine } from "./line.js";
import { median } from "./measure.js";

const WARM_UP_MS = 300;
const SAMPLE_MS = 60;
const SAMPLES = 5;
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

export type PeerReport = Readonly<{
  cases: Record<string, Measurement>;
  bytes: Record<string, number>;
}>;

/** Batches are taken in turn, so that a fast side does not just revisit what is in its caches. */
export async function measure<Input>(
  batches: readonly (readonly Input[])[],
  step: (input: Input) => number | Promise<number>,
  undo?: (input: Input) => void,
): Promise<Measurement> {
  let round = 0;
  let checksum = 0;
  const sample = async (leastMs: number): Promise<number> => {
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
    return (spentMs * 1e6) / steps;
  };
  await sample(WARM_UP_MS);
  const samples: number[] = [];
  while (samples.length < SAMPLES) samples.push(await sample(SAMPLE_MS));
  return { nanos: median(samples), checksum };
}

/** Runs a driver, which reads its input as JSON and prints its report as JSON. */
export function runPeer(command: string, args: readonly string[], input: object): PeerReport {
  const stdio = ["pipe", "pipe", "inherit"] as const;
  return JSON.parse(
    execFileSync(command, args, {
      input: JSON.stringify(input),
      encoding: "utf8",
      stdio: [...stdio],
    }),
  );
}

/** One line of a report. Fails if the two sides did not compute the same thing. */
export function comparison(
  name: string,
  ours: Measurement,
  peer: Measurement | undefined,
  { peerName, unit, nanosPerUnit = 1 }: { peerName: string; unit: string; nanosPerUnit?: number },
): BenchLine {
  if (!peer || peer.checksum !== ours.checksum) {
    throw new Error(`${name}: our checksum is ${ours.checksum}, the peer's is ${peer?.checksum}.`);
  }
  return {
    case: name,
    unit,
    ours: ours.nanos / nanosPerUnit,
    peer: peer.nanos / nanosPerUnit,
    peerName,
    ratio: peer.nanos / ours.nanos,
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
  return process.memoryUsage().heapUsed;
}

/** A repeatable source of integers in `[0, bound)`: the Lehmer generator of Park and Miller. */
export function seededRandom(): (bound: number) => number {
  let state = 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

export function times<T>(count: number, create: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => create(index));
}

export function inBatches<T>(items: readonly T[], size: number): T[][] {
  return times(Math.ceil(items.length / size), (at) => items.slice(at * size, (at + 1) * size));
}
