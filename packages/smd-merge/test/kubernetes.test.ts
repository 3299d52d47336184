import { Schema } from "@slipway/smd-merge";
import {
  adopt,
  apply,
  deducedSchemas,
  diff,
  extract,
  omit,
  owners,
  schemasFromCrd,
  schemasFromOpenApi,
  update,
} from "@slipway/smd-merge/kubernetes";
import { builtinSchemas as schemas } from "@slipway/smd-merge/kubernetes/builtin";
import { expect, test } from "vitest";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const as = (manager, options = {}) => ({ schemas, manager, now: 0, ...options });
const configMap = (data, metadata = {}) => {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c", ...metadata }, data };
};
const pod = (...containers) => {
  return { apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec: { containers } };
};
const names = (object) => object.metadata.managedFields?.map(({ manager }) => manager);
const blame = (object) =>
  owners(object).map((field) => `${field.path} ${field.owners.map(({ manager }) => manager)}`);

function thrownBy(call) {
  try {
    call();
  } catch (error) {
    return error;
  }
  throw new Error("Expected the call to throw.");
}

test("an entry leaves out the object's identity, and its time moves only with the object", () => {
  const live = apply(undefined, configMap({ a: "1" }), as("alice"));
  expect(live.metadata.managedFields).toEqual([
    {
      manager: "alice",
      operation: "Apply",
      apiVersion: "v1",
      time: "1970-01-01T00:00:00Z",
      fieldsType: "FieldsV1",
      fieldsV1: { "f:data": { "f:a": {} } },
    },
  ]);
  expect(apply(live, configMap({ a: "1" }), as("alice", { now: 5000 }))).toEqual(live);
  const changed = apply(live, configMap({ a: "2" }), as("alice", { now: 5000 }));
  expect(changed.metadata.managedFields[0].time).toBe("1970-01-01T00:00:05Z");
});

test("conflicts name each owner and both values, and can be yielded or forced", () => {
  const created = apply(undefined, configMap({ a: "1", b: "1" }), as("alice"));
  const live = update(created, configMap({ a: "1", b: "2" }), as("hpa", { subresource: "scale" }));
  const config = configMap({ a: "9", b: "9" });
  const { message, conflicts } = thrownBy(() => apply(live, config, as("bob")));
  expect(message).toBe(
    'Apply failed with 2 conflicts: conflicts with "alice":\n- .data.a\n' +
      'conflicts with "hpa" with subresource "scale" using v1:\n- .data.b',
  );
  expect(conflicts[1]).toMatchObject({ operation: "Update", live: "2", applied: "9" });
  const paths = conflicts.map(({ elements }) => elements);
  expect(omit(config, paths, { schemas })).toEqual(configMap(undefined));
  expect(names(apply(live, config, as("bob", { force: true })))).toEqual(["bob"]);
});

test("an untracked object stays so until an apply, which credits before-first-apply", () => {
  const stored = configMap({ a: "1" }, { uid: "u" });
  expect(names(update(stored, configMap({ a: "2" }), as("editor")))).toBeUndefined();
  const applied = apply(stored, configMap({ b: "1" }), as("alice"));
  expect(names(applied)).toEqual(["alice", "before-first-apply"]);
  const reset = configMap({ a: "1" }, { managedFields: [{}] });
  expect(names(update(applied, reset, as("editor")))).toBeUndefined();
  expect(names(update(applied, reset, as("x", { subresource: "status" })))).toContain(
    "before-first-apply",
  );
});

test("the oldest of more than ten updaters become ancient-changes", () => {
  let live: object | undefined;
  for (let n = 0; n < 12; n++) {
    live = update(
      live,
      configMap({ ...live?.data, [`k${n}`]: "" }),
      as(`m${n}`, { now: n * 1000 }),
    );
  }
  expect(names(live).slice(0, 2)).toEqual(["ancient-changes", "m3"]);
  expect(names(live)).toHaveLength(10);
  expect(blame(live)).toContain(".data.k0 ancient-changes");
});

test("kubectl takes over what its annotation records, and keeps that current", () => {
  const annotations = { [LAST_APPLIED]: JSON.stringify(configMap({ a: "1" })) };
  const live = update(undefined, configMap({ a: "1" }, { annotations }), as("client"));
  expect(thrownBy(() => apply(live, configMap({ a: "2" }), as("bob"))).code).toBe("APPLY_CONFLICT");
  expect(apply(live, configMap({ a: "2" }), as("kubectl")).metadata.annotations[LAST_APPLIED]).toBe(
    '{"apiVersion":"v1","data":{"a":"2"},"kind":"ConfigMap","metadata":{"name":"c"}}\n',
  );
});

test("adopted fields go when the applier omits them", () => {
  const live = update(undefined, configMap({ a: "1", b: "1" }), as("kubectl-client-side-apply"));
  const adopted = adopt(live, { manager: "alice" });
  expect(apply(adopted, configMap({ a: "1" }), as("alice")).data).toEqual({ a: "1" });
  expect(adopt(adopted, { manager: "alice" })).toBe(adopted);
});

test.each([{ exclude: [["data", "b"]] }, { only: [["data", "a"]] }])("ignores by %j", (ignore) => {
  const live = apply(undefined, configMap({ a: "1", b: "1" }), as("alice", { ignore }));
  expect(blame(live)).toEqual([".data.a alice"]);
});

test("extract and diff follow list keys, defaulted ones too", () => {
  const web = { name: "web", ports: [{ containerPort: 80, name: "http" }] };
  const before = apply(undefined, pod(web), as("alice"));
  const renamed = { name: "web", ports: [{ containerPort: 80, name: "www" }] };
  const after = apply(before, pod(renamed, { name: "log" }), as("bob", { force: true }));
  expect(extract(after, as("alice"))).toEqual(pod({ name: "web", ports: [{ containerPort: 80 }] }));
  expect(diff(before, after, { schemas })).toMatchObject([
    { path: '.spec.containers[name="log"]', change: "added", after: { name: "log" } },
    {
      path: '.spec.containers[name="web"].ports[containerPort=80,protocol="TCP"].name',
      change: "modified",
      before: "http",
      after: "www",
    },
  ]);
});

test("a CRD gives real metadata and list keys, and managers of a dropped version go", () => {
  const parts = {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["id"],
    items: { type: "object", properties: { id: { type: "integer" } } },
  };
  const schema = { openAPIV3Schema: { type: "object", properties: { parts } } };
  const serving = (...list) => {
    const versions = list.map((name) => ({ name, schema }));
    return { schemas: schemasFromCrd({ spec: { group: "x.io", names: { kind: "W" }, versions } }) };
  };
  const widget = (version, id) => {
    const metadata = { finalizers: [version] };
    return { apiVersion: `x.io/${version}`, kind: "W", metadata, parts: [{ id }] };
  };
  const first = apply(undefined, widget("v1", 1), as("old", serving("v1", "v2")));
  const both = apply(first, widget("v2", 2), as("new", serving("v1", "v2")));
  expect(both).toMatchObject({
    metadata: { finalizers: ["v1", "v2"] },
    parts: [{ id: 1 }, { id: 2 }],
  });
  expect(names(both)).toEqual(["new", "old"]);
  expect(names(apply(both, widget("v2", 2), as("new", serving("v2"))))).toEqual(["new"]);
});

test("OpenAPI kinds are found by group, version and kind", () => {
  const thing = { "x-kubernetes-group-version-kind": [{ group: "", version: "v1", kind: "T" }] };
  const found = schemasFromOpenApi({ components: { schemas: { thing } } });
  expect(found.typeOf("v1", "T").validate({ a: 1 }).fields().toFieldsV1()).toEqual({ "f:a": {} });
  expect(found.typeOf("v2", "T")).toBeUndefined();
});

test("problems give the printed path, the indexes and Kubernetes' words", () => {
  const config = pod({ name: "web", imgae: "x", tty: "yes" }, { name: "web" });
  expect(thrownBy(() => apply(undefined, config, as("alice"))).problems).toMatchObject([
    {
      path: '.spec.containers[name="web"].imgae',
      elements: ["spec", "containers", 0, "imgae"],
      message: "field not declared in schema",
    },
    { message: "expected boolean, got &{yes}", expected: "boolean" },
    { path: ".spec.containers", message: 'duplicate entries for key [name="web"]' },
  ]);
});

test("nesting works up to the limit, and is refused past it", () => {
  const nested = (depth, leaf) =>
    configMap(JSON.parse(`${'{"a":'.repeat(depth)}${leaf}${"}".repeat(depth)}`));
  const options = as("alice", { schemas: deducedSchemas });
  const live = apply(undefined, nested(499, 1), options);
  const pruned = apply(live, nested(498, 2), options);
  expect(diff(live, pruned, options)).toHaveLength(1);
  expect(thrownBy(() => apply(live, nested(100_000, 1), options)).code).toBe("TOO_DEEP");
});

test.each([
  ["UNKNOWN_TYPE", undefined, { apiVersion: "v1", kind: "Nothing" }],
  ["INVALID_OBJECT", undefined, { data: {} }],
  ["INVALID_OBJECT", undefined, configMap({}, { managedFields: [] })],
  ["INVALID_MANAGED_FIELDS", configMap({}, { managedFields: [{ manager: "m" }] }), configMap({})],
  ["VALIDATION_FAILED", undefined, configMap({ a: Number.NaN })],
])("refuses bad input with %s", (code, live, config) => {
  expect(thrownBy(() => apply(live, config, as("alice"))).code).toBe(code);
});

test("diff shows items that changed places, but not those that an insertion moved", () => {
  const withEnv = (names, value = "1") =>
    pod({ name: "web", env: [...names].map((name) => ({ name, value })) });
  const keys = (names) => [...names].map((name) => ({ name }));
  const env = '.spec.containers[name="web"].env';
  expect(diff(withEnv("AB"), withEnv("BA", "2"), { schemas })).toMatchObject([
    { path: env, change: "modified", reordered: true, before: keys("AB"), after: keys("BA") },
    { path: `${env}[name="A"].value`, after: "2" },
    { path: `${env}[name="B"].value`, after: "2" },
  ]);
  expect(diff(withEnv("ABC"), withEnv("DAC"), { schemas })).toMatchObject([
    { path: `${env}[name="B"]`, change: "removed" },
    { path: `${env}[name="D"]`, change: "added" },
  ]);
  const finalized = (...finalizers) => configMap({}, { finalizers });
  expect(diff(finalized("a", "b"), finalized("b", "a"), { schemas })).toMatchObject([
    { path: ".metadata.finalizers", reordered: true, before: ["a", "b"], after: ["b", "a"] },
  ]);
});

test.each([
  ["Date", new Date(0)],
  ["Map", new Map([["a", "1"]])],
])("a %s is not taken for an empty map", (name, data) => {
  const error = thrownBy(() => apply(undefined, configMap(data), as("alice")));
  expect(error.message).toBe(`.data: expected a JSON value, got a ${name}`);
});

test.each([{ now: Number.NaN }, { schemas: undefined }])("refuses the option %o", (option) => {
  const error = thrownBy(() => apply(undefined, configMap({ a: "1" }), as("alice", option)));
  expect(error.code).toBe("INVALID_OPTION");
});

test("a CRD's properties may be null, but a schema's field needs a type", () => {
  const versions = [{ name: "v1", schema: { openAPIV3Schema: { properties: null } } }];
  const crd = { spec: { group: "x.io", names: { kind: "W" }, versions } };
  expect(schemasFromCrd(crd).typeOf("x.io/v1", "W")).toBeDefined();
  const schema = new Schema({ types: [{ name: "t", map: { fields: [{ name: "x" }] } }] });
  expect(thrownBy(() => schema.type("t")).code).toBe("INVALID_SCHEMA");
});
