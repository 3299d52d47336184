import { expect, test } from "vitest";
import * as plain from "../src/index.js";
import { builtinSchemas as schemas } from "../src/kubernetes/builtin.js";
import {
  adopt,
  apply,
  deducedSchemas,
  diff,
  extract,
  omit,
  owners,
  update,
} from "../src/kubernetes/index.js";

const { deducedType, FieldSet } = plain;
const options = { schemas, manager: "alice", now: 0 };
const head = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } };
const config = { ...head, spec: { replicas: 2, paused: true } };
const live = apply(undefined, config, options);

test("an undefined property is an absent one, in each function", () => {
  const holed = { ...head, unknown: undefined, spec: { replicas: undefined, paused: true } };
  const absent = { ...head, spec: { paused: true } };
  const calls = [
    (it) => apply(undefined, it, options),
    (it) => apply(live, it, options),
    (it) => apply(it, config, options),
    (it) => update(live, it, options),
    (it) => diff(live, it, { schemas }),
    (it) => omit(it, [["spec", "paused"]], { schemas }),
    (it) => deducedType.validate(it).value,
  ];
  for (const call of calls) expect(call(holed)).toStrictEqual(call(absent));
  expect(Object.keys(holed.spec)).toEqual(["replicas", "paused"]);
});

test.each([schemas, deducedSchemas])("the error for a Date says so, and what to do", (chosen) => {
  const dated = { ...head, metadata: { name: "web", creationTimestamp: new Date(0) } };
  expect(() => apply(undefined, dated, { ...options, schemas: chosen })).toThrow(
    ".metadata.creationTimestamp: expected a JSON value, got a Date. Give a time as RFC 3339 text",
  );
});

test("an entry's time may be a Date, as client-node reads it", () => {
  const managedFields = live.metadata.managedFields.map((it) => ({
    ...it,
    time: new Date(it.time),
  }));
  expect(apply({ ...live, metadata: { name: "web", managedFields } }, config, options)).toEqual(
    live,
  );
});

test("a time of null is the present, not 1970", () => {
  const [{ time }] = apply(undefined, config, { ...options, now: null }).metadata.managedFields;
  expect(time > "2020").toBe(true);
});

const typeOf = (type) => new plain.Schema({ types: [{ name: "it", ...type }] }).type("it");
const state = { object: deducedType.validate(null), managers: new Map() };

test.each([
  [
    "live to be a Kubernetes object, got a Promise",
    () => apply(Promise.resolve(live), config, options),
  ],
  [
    "live to be a Kubernetes object, got a string",
    () => update(JSON.stringify(live), config, options),
  ],
  ["config to be a Kubernetes object, got a list", () => apply(live, [config], options)],
  ["before to be", () => diff(undefined, live, { schemas })],
  ["got a list", () => owners([live])],
  ["got a string", () => adopt("web", options)],
  ['"schemas"', () => apply(live, config)],
  ['"manager" must be a string', () => apply(live, config, { schemas, fieldManager: "bob" })],
  ['"manager" must be a string', () => extract(live, { schemas })],
  ['"force" must be a boolean', () => apply(live, config, { ...options, force: "false" })],
  ['"ignore" must be', () => apply(live, config, { ...options, ignore: [["spec"]] })],
  ['"from" must be a list', () => adopt(live, { manager: "bob", from: "helm" })],
  ['"from" must be a list', () => adopt(live, { manager: "bob", from: [{ manager: "helm" }] })],
  ['"now" must be', () => apply(undefined, config, { ...options, now: true })],
  ['"now" must be', () => apply(undefined, config, { ...options, now: () => 1 })],
  ["empty to be", () => apply(undefined, config, { ...options, empty: [] })],
  [
    "what convert returns",
    () =>
      apply(
        live,
        { ...config, apiVersion: "apps/v2" },
        { ...options, schemas: deducedSchemas, convert: JSON.stringify },
      ),
  ],
  [
    "must be a FieldSet",
    () => plain.apply(state, state.object, { ...options, tracked: (fields) => [...fields] }),
  ],
  ['"asociative" must be one of', () => typeOf({ list: { elementRelationship: "asociative" } })],
  ['"Atomic" must be one of', () => typeOf({ map: { elementRelationship: "Atomic" } })],
  ['"keys" of a list must be', () => typeOf({ list: { keys: "name" } })],
  ["A path must be a list", () => omit(config, ["spec", "replicas"], { schemas })],
  ["paths must be a list", () => omit(config, ".spec.replicas", { schemas })],
  ["A path must be a list", () => FieldSet.empty.has(".spec")],
  ["An element of a path", () => FieldSet.from([["containers", { name: "web" }]])],
  ["An element of a path", () => plain.formatFieldsV1Key(["spec"])],
  ["must be a FieldSet", () => FieldSet.empty.difference([["spec"]])],
  ["must be a FieldSet", () => state.object.remove([["spec"]])],
  ["nothing but JSON objects", () => FieldSet.fromFieldsV1(new Map())],
  ["what type.validate returns", () => plain.apply(state, config, options)],
  ["state.managers must", () => plain.update({ ...state, managers: {} }, state.object, options)],
  ["got a Uint8Array", () => deducedType.validate({ data: Uint8Array.of(1) })],
  ["got undefined", () => deducedType.validate([undefined])],
])("refused: %s", (message, call) => {
  expect(call).toThrow(message);
});

test("stored fields in any form are written back in Kubernetes' own, and shared if they are in it", () => {
  const [entry] = live.metadata.managedFields;
  const reapplied = (fieldsV1) => {
    const metadata = { name: "web", managedFields: [{ ...entry, fieldsV1 }] };
    return apply({ ...live, metadata }, config, options).metadata.managedFields[0].fieldsV1;
  };
  expect(reapplied(entry.fieldsV1)).toBe(entry.fieldsV1);
  const forms = [
    { "f:spec": { "f:replicas": {}, "f:paused": {} } },
    { "f:spec": { "f:paused": null, "f:replicas": { ".": {} } } },
    { "f:spec": { "f:paused": {}, "f:replicas": {}, "x:unknown": {} }, "f:status": {} },
    { ".": {}, "f:spec": { "f:paused": {} } },
  ];
  for (const form of forms) {
    expect(JSON.stringify(reapplied(form))).toBe('{"f:spec":{"f:paused":{},"f:replicas":{}}}');
  }
});
