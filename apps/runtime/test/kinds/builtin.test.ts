import { apiVersionOf } from "@slipway/client";
import { schemasFromOpenApi } from "@slipway/smd-merge/kubernetes";
import fc from "fast-check";
import { expect, test } from "vitest";
import { humanDuration } from "../../src/columns/cells.js";
import { builtinKind } from "../../src/kinds/builtin-kind.js";
import { builtinResources, compareVersions } from "../../src/kinds/catalog.js";
import { builtinOpenApi } from "../../src/openapi/v3.js";
import { DecodeError } from "../../src/structs/decode-error.js";
import { structOfKind } from "../../src/structs/struct.js";
import { write } from "./helpers.js";

const deployments = builtinKind("apps/v1", "Deployment");
const services = builtinKind("v1", "Service");

const TEXTS = ["", "a", "None", "Always", "10%", "__proto__", "constructor", "10.0.0.1"];
const LEAVES = {
  string: fc.constantFrom(...TEXTS),
  bool: fc.boolean(),
  int32: fc.integer({ min: -1, max: 2 }),
  int64: fc.integer({ min: -1, max: 2 }),
  bytes: fc.constantFrom("", "YQ=="),
  Quantity: fc.constantFrom("0", "1u", "-1", 1.5),
  IntOrString: fc.constantFrom(0, 80, "http", "5%"),
  Time: fc.constant("2024-01-01T01:00:00+01:00"),
};

/** Values of the right types, which make no further sense. */
function anyValue(type, depth = 0) {
  if (depth > 11) return fc.constant(null);
  if (type.shape === "leaf") return LEAVES[type.name] ?? fc.constant(null);
  if (type.shape === "list") return fc.array(anyValue(type.item, depth + 2), { maxLength: 2 });
  if (type.shape === "map")
    return fc.dictionary(LEAVES.string, anyValue(type.item, depth + 9), { maxKeys: 2 });
  const fields = [...type.fields.values()].map((field) => [
    field.name,
    fc.constant(0).chain(() => anyValue(field.type, depth + 1)),
  ]);
  return fc.record(Object.fromEntries(fields), { requiredKeys: [] });
}

test.each(builtinResources.map((resource) => [apiVersionOf(resource), resource.kind]))(
  "%s %s judges any well-typed object without crashing, and decodes it idempotently",
  async (apiVersion, name) => {
    const kind = builtinKind(apiVersion, name);
    const objects = anyValue(structOfKind(apiVersion, name));
    const survives = fc.asyncProperty(objects, objects, async (first, second) => {
      const decoded = kind.decode(first).object;
      expect(kind.decode(decoded)).toEqual({ object: decoded, unknownFields: [] });
      const { object: old } = await write(kind, first);
      const before = JSON.stringify(old);
      const { object } = await write(kind, second, { old });
      expect(JSON.stringify(old)).toBe(before);
      expect(kind.table.row(object, 0).cells).toHaveLength(kind.table.columns.length);
      expect(Object.keys(kind.selectableFields(object))).toEqual(
        expect.arrayContaining([...kind.resource.selectableFields]),
      );
    });
    await fc.assert(survives, { seed: 1, numRuns: 15, endOnFailure: true });
    expect(schemasFromOpenApi(builtinOpenApi(apiVersion)).typeOf(apiVersion, name)).toBeDefined();
  },
);

test("decoding drops omitted zeros, keeps pointers' zeros, and lists unknown fields in order", () => {
  const container = { name: "a", tty: false, imagee: "x", resources: { limits: { cpu: 0.5 } } };
  const spec = {
    replicas: 0,
    paused: false,
    template: { spec: { containers: [container] } },
    x: 1,
  };
  const { object, unknownFields } = deployments.decode({ spec });
  expect(unknownFields).toEqual(["spec.template.spec.containers[0].imagee", "spec.x"]);
  expect(object.spec).toEqual({
    replicas: 0,
    selector: null,
    strategy: {},
    template: {
      metadata: {},
      spec: { containers: [{ name: "a", resources: { limits: { cpu: "500m" } } }] },
    },
  });
});

test("a value of the wrong type is refused in Go's words, with its path", () => {
  const decode = () => deployments.decode({ spec: { replicas: "3" } });
  expect(decode).toThrow(DecodeError);
  expect(decode).toThrow(
    expect.objectContaining({
      message:
        "json: cannot unmarshal string into Go struct field DeploymentSpec.spec.replicas of type int32",
      path: ["spec", "replicas"],
    }),
  );
});

test("a Service is given no address or node port that another one holds", async () => {
  const input = { metadata: { name: "a" }, spec: { type: "NodePort", ports: [{ port: 80 }] } };
  const claimsOf = async (taken) =>
    services.claims((await write(services, input, { taken })).object).map(({ id }) => id);
  const first = await claimsOf([]);
  const second = await claimsOf(first);
  expect(new Set([...first, ...second]).size).toBe(4);
});

test("versions sort by stability, then by number", () => {
  const sorted = [
    "v10",
    "v2",
    "v1",
    "v11beta2",
    "v10beta3",
    "v3beta1",
    "v12alpha1",
    "foo1",
    "foo10",
  ];
  expect(sorted.toReversed().sort(compareVersions)).toEqual(sorted);
});

test.each([
  [119, "119s"],
  [125, "2m5s"],
  [3600, "60m"],
  [3 * 3600 + 60, "3h1m"],
  [49 * 3600, "2d1h"],
  [9 * 365 * 86_400, "9y"],
  [-5, "<invalid>"],
])("an age of %d seconds reads %s", (seconds, text) => {
  expect(humanDuration(seconds * 1000)).toBe(text);
});

test.each(["storageclass", "storageclass.beta"])(
  "a class is shown as the default by its %s annotation",
  (prefix) => {
    const annotations = { [`${prefix}.kubernetes.io/is-default-class`]: "true" };
    const { table } = builtinKind("storage.k8s.io/v1", "StorageClass");
    const { cells } = table.row({ metadata: { name: "fast", annotations }, provisioner: "a" }, 0);
    expect(cells[0]).toBe("fast (default)");
  },
);
