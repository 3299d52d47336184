import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "@slipway/core";
import { Schema, type SchemaDefinition } from "@slipway/smd-merge";
import { compare, measure, type Sampler, sampler, summarised } from "../compare.js";
import type { BenchLine, BenchOptions } from "../line.js";
import { buildGoPeer } from "../measure.js";
import { startPeer } from "../peer.js";
import { measureScaling, SCALING_CASE } from "./scaling.js";
import { fromBytesToBytes, planWrites, type Subject, type Write } from "./writes.js";

const COMPILE_MS = 100;
const PEER = { peerName: "apimachinery FieldManager", unit: "µs/op", nanosPerUnit: 1000 };

export const run = summarised(async function* ({ data, wants }: BenchOptions) {
  const subjects = readSubjects(join(data, "vectors/merge/bench"), wants);
  // Otherwise the first cases would pay for compiling the code that all of them use.
  for (const { call } of subjects.flatMap(({ cases }) => cases)) await repeating(call)(COMPILE_MS);
  for (const subject of subjects) yield* compareWrites(subject);
  if (wants(SCALING_CASE)) yield await measureScaling();
});

function readSubjects(folder: string, wants: BenchOptions["wants"]) {
  const read = (file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const subjects = (read("cases.json") as Subject[]).map((subject) => {
    const schema = withManagedFields(read(subject.schema));
    const object: JsonObject = read(subject.object);
    const type = new Schema(schema).type(subject.type);
    const schemas = { typeOf: () => type };
    const cases = Object.entries(planWrites(schemas, object, subject))
      .map(([operation, write]) => ({ name: `${subject.name}/${operation}`, write }))
      .filter(({ name }) => wants(name))
      .map(({ name, write }) => ({ name, write, call: fromBytesToBytes(write, schemas) }));
    const writes = Object.fromEntries(cases.map(({ name, write }) => [name, write]));
    const { apiVersion, kind } = object;
    return { cases, peerInput: { schema, type: subject.type, apiVersion, kind, writes } };
  });
  return subjects.filter(({ cases }) => cases.length > 0);
}

/** The test data is older than managedFields, which the peer's schema must declare. */
function withManagedFields({ types }: SchemaDefinition): SchemaDefinition {
  const anything = { namedType: "anything" };
  const atom = { elementType: anything, elementRelationship: "atomic" } as const;
  const patched = types.map((type) => {
    if (!type.name.endsWith(".ObjectMeta")) return type;
    const fields = type.map?.fields?.filter(({ name }) => name !== "managedFields") ?? [];
    return { ...type, map: { fields: [...fields, { name: "managedFields", type: anything }] } };
  });
  return { types: [...patched, { name: "anything", scalar: "untyped", list: atom, map: atom }] };
}

async function* compareWrites({
  cases,
  peerInput,
}: ReturnType<typeof readSubjects>[number]): AsyncIterable<BenchLine> {
  const peer = await startPeer(buildGoPeer("structures"), ["fieldmanager"], peerInput);
  try {
    for (const { name, write, call } of cases) {
      const result = call().toString();
      const message = `${name}: the two sides gave different results`;
      deepStrictEqual(timeless(result), timeless(peer.results[name] ?? ""), message);
      const line = await compare(name, repeating(call), peer.sampler(name), PEER);
      const floor = await measure(repeating(jsonAlone(write, result)));
      yield { ...line, floor: floor / PEER.nanosPerUnit };
    }
  } finally {
    peer.close();
  }
}

/** What a write would cost if merging were free. */
function jsonAlone({ live, request }: Write, result: string): () => Buffer {
  const inputs = [Buffer.from(live), Buffer.from(request)];
  const output = JSON.parse(result);
  return () => {
    for (const input of inputs) JSON.parse(input.toString());
    return Buffer.from(JSON.stringify(output));
  };
}

function repeating(call: () => unknown): Sampler {
  return sampler([[null]], () => {
    call();
    return 0;
  });
}

/** The sides write at different times, which also decide the order of the entries. */
function timeless(text: string): unknown {
  const object = JSON.parse(text);
  const entries: JsonObject[] = object.metadata.managedFields;
  const byManager = entries.map(({ time: _, ...entry }) => [entry.manager, entry]);
  object.metadata.managedFields = Object.fromEntries(byManager);
  return object;
}
