import { ConfigMap } from "@slipway/client/kinds";
import { controller, manifestsFor } from "@slipway/controller";
import { expect, test } from "vitest";
import { z } from "zod";
import { setUp } from "./support.ts";

const item = z.object({ n: z.int().default(1) }).meta({ id: "Item" });

/** A schema, and values of which some fit it. */
const FIELDS = {
  int: [z.int().min(0).max(9), [0, 9, -1, 10, 1.5, "1"]],
  positive: [z.number().positive().lt(1), [0.5, 0, 1]],
  bounds: [z.int().gt(1).gte(5), [2, 5]],
  even: [z.int().multipleOf(2), [2, 3]],
  nullable: [z.string().nullable(), [null, "a", 1]],
  nullableEnum: [z.enum(["a", "b"]).nullable(), [null, "a", "c"]],
  nullableObject: [item.nullable(), [null, {}, { n: "x" }]],
  literal: [z.literal(true), [true, false]],
  literals: [z.union([z.literal("a"), z.literal("b")]), ["b", "c"]],
  intOrString: [z.union([z.int().min(1), z.string().regex(/%$/)]), [1, 0, "5%", "5", true]],
  map: [z.record(z.string(), item), [{ a: {} }, { a: 1 }]],
  enumMap: [z.partialRecord(z.enum(["a", "b"]), z.int()), [{ a: 1 }, { c: 1 }, { b: "1" }]],
  anyMap: [z.record(z.string(), z.unknown()), [{ a: [{ b: 1 }] }, []]],
  loose: [z.looseObject({ a: z.int() }), [{ a: 1, b: 2 }, { b: 2 }]],
  strict: [z.strictObject({ a: z.int() }), [{ a: 1 }, { a: 1, b: 2 }]],
  unknown: [z.unknown(), [[1, { a: null }], "a"]],
  list: [z.array(item).min(1).max(2), [[{}], [], [{}, {}, {}]]],
  patterns: [z.string().startsWith("a").endsWith("z").max(3), ["abz", "ab", "bz", "abcz"]],
  unicode: [z.string().regex(/^[\u00e0-\u00ff]$/), ["é", "e"]],
  email: [z.email(), ["a@example.com", "a"]],
  uuid: [z.uuid(), ["123e4567-e89b-42d3-a456-426614174000", "1"]],
  time: [z.iso.datetime(), ["2030-01-01T00:00:00Z", "2030-13-01T00:00:00Z"]],
  url: [z.url(), ["https://example.com/a", "nowhere"]],
  ip: [z.ipv4(), ["10.0.0.1", "10.0.0"]],
};

test("the API server takes, refuses and defaults each value as its schema does", async () => {
  const { cluster, define } = await setUp();
  const shape = Object.entries(FIELDS).map(([name, [schema]]) => [name, schema.optional()]);
  const Widget = await define({ spec: z.object(Object.fromEntries(shape)) });
  for (const [name, [schema, values]] of Object.entries(FIELDS)) {
    for (const value of values) {
      const object = { metadata: { name: "w" }, spec: { [name]: value } };
      const stored = await cluster.create(Widget, object, { dryRun: true }).then(
        ({ spec }) => spec[name],
        (error) => (["Invalid", "BadRequest"].includes(error.code) ? undefined : error),
      );
      expect([name, value, stored]).toEqual([name, value, schema.safeParse(value).data]);
    }
  }
});

test("the API server takes all the manifests, and a spec that is left out gets its defaults", async () => {
  const { cluster, define, install, namespace } = await setUp();
  const Widget = await define({
    shortNames: [`w${namespace}`],
    scale: { spec: ".spec.size", status: ".status.size", selector: ".status.note" },
    columns: [{ name: "Size", jsonPath: ".spec.size" }],
    rules: [{ path: ".spec.size", rule: "self < 5", message: "too big" }],
  });
  expect((await cluster.create(Widget, { metadata: { name: "w" } })).spec).toEqual({
    size: 1,
    parts: [],
  });
  await expect(
    cluster.create(Widget, { metadata: { name: "x" }, spec: { size: 5 } }),
  ).rejects.toThrow("too big");

  const Guarded = await define({ kind: "Guarded", validate() {} });
  const controllers = [Widget, Guarded].map((kind) =>
    controller(kind, { owns: [ConfigMap], reconcile() {} }),
  );
  const options = { name: namespace, namespace, image: "example/operator:1", replicas: 0 };
  await install(manifestsFor(controllers, options));
  await install(
    manifestsFor(controllers, {
      ...options,
      namespaces: [namespace],
      webhooks: { certificateSecret: "tls" },
    }),
  );
});
