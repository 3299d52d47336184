import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MergeType, Schema, type SchemaDefinition, type State } from "@slipway/smd-merge";
import type { BenchLine, BenchOptions } from "../line.js";
import { buildGoPeer, median } from "../measure.js";
import { measureScaling, SCALING_CASE } from "./scaling.js";
import { TIMING, timeBatch, timeCall } from "./timing.js";
import {
  fromBytes,
  load,
  perform,
  planWrites,
  type Subject,
  store,
  toBytes,
  type Write,
} from "./writes.js";

const COMPILE_MS = 4000;

interface Case {
  name: string;
  subject: Subject;
  schema: SchemaDefinition;
  type: MergeType;
  live: State;
  write: Write;
  /** Whether the time includes decoding the inputs and encoding the result. */
  bytes: boolean;
  ownedPaths: Record<string, number> | undefined;
}

export async function* run({ data, wants }: BenchOptions): AsyncIterable<BenchLine> {
  // It has no peer and is not one of the standard cases, so it runs only when asked for by name.
  if (wants(SCALING_CASE) && !wants("")) yield measureScaling();

  const cases = listCases(join(data, "vectors/merge/bench")).filter(({ name }) => wants(name));
  if (cases.length === 0) return;
  const peer = buildGoPeer("smd-merge");
  // Otherwise the first cases would pay for compiling the code that all of them use.
  for (const benchCase of cases) timeBatch(prepare(benchCase), COMPILE_MS / cases.length);
  let logSum = 0;
  for (const benchCase of cases) {
    const line = measure(benchCase, peer);
    logSum += Math.log(line.ratio ?? 1);
    yield line;
  }
  const mean = Math.exp(logSum / cases.length);
  console.error(`Geometric mean of ${cases.length} cases: ${mean.toFixed(1)}x`);
}

function listCases(folder: string): Case[] {
  const read = (file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  return (read("cases.json") as Subject[]).flatMap((subject) => {
    const schema: SchemaDefinition = read(subject.schema);
    const type = new Schema(schema).type(subject.type);
    const writes = Object.entries(planWrites(type, read(subject.object), subject));
    return writes.flatMap(([operation, { live, write }]) =>
      [false, true].map((bytes) => {
        const name = `${subject.name}/${operation}/${bytes ? "bytes" : "parsed"}`;
        const ownedPaths = subject.ownedPaths[operation];
        return { name, subject, schema, type, live, write, bytes, ownedPaths };
      }),
    );
  });
}

/** Our side of a case. Inputs go through bytes, so that none shares an object with another. */
function prepare({ type, live, write, bytes }: Case): () => State {
  const stored = store(live);
  const request = toBytes(write.incoming);
  const decodeWrite = (): Write => ({ ...write, incoming: fromBytes(request) });
  if (bytes) {
    return () => {
      const next = perform(type, load(type, stored), decodeWrite());
      store(next);
      return next;
    };
  }
  const parsedLive = load(type, stored);
  const parsedWrite = decodeWrite();
  return () => perform(type, parsedLive, parsedWrite);
}

function measure(benchCase: Case, peerBinary: string): BenchLine {
  const { name, write } = benchCase;
  const call = prepare(benchCase);
  const ours = timeCall(call);
  const last = call();
  const text = JSON.stringify(write.incoming);
  const floor = timeCall(() => JSON.stringify(JSON.parse(text)), {
    warmUpMs: 10,
    batchMs: 20,
    batches: 3,
  });
  const { samples, result } = runPeer(peerBinary, benchCase);

  deepStrictEqual(toPlain(last), result, `${name}: the two sides gave different results`);
  const sizes = [...last.managers].map(([manager, { fields }]) => [manager, fields.size]);
  deepStrictEqual(Object.fromEntries(sizes), benchCase.ownedPaths);

  const peer = median(samples);
  const peerName = "structured-merge-diff v6.4.2";
  return { case: name, unit: "µs/op", ours, peer, peerName, ratio: peer / ours, floor };
}

function toPlain({ object, managers }: State) {
  const plain = [...managers].map(([name, { applied, fields }]) => {
    return [name, { applied, fields: fields.toFieldsV1() }];
  });
  return { object: object.value, managers: Object.fromEntries(plain) };
}

function runPeer(binary: string, benchCase: Case): { samples: number[]; result: unknown } {
  const { subject, schema, live, write, bytes } = benchCase;
  const job = { schema, type: subject.type, live: toPlain(live), ...write, bytes, timing: TIMING };
  const options = { input: JSON.stringify(job), maxBuffer: 64 * 1024 * 1024 };
  return JSON.parse(execFileSync(binary, options).toString());
}
