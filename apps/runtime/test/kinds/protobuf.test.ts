import fc from "fast-check";
import { PbfWriter } from "pbf";
import { expect, test } from "vitest";
import { DecodeError } from "../../src/structs/decode-error.js";
import { decodeProtobuf } from "../../src/structs/protobuf.js";

/** Fields are pairs of a number and a value: an integer, a text or another message. */
function message(...fields) {
  const writer = new PbfWriter();
  for (const [number, value] of fields) {
    if (typeof value === "number") writer.writeVarintField(number, value);
    else writer.writeBytesField(number, Buffer.from(value));
  }
  return writer.finish();
}

function body(apiVersion, kind, object) {
  const envelope = message([1, message([1, apiVersion], [2, kind])], [2, object]);
  return Buffer.concat([Buffer.from("k8s\0"), envelope]);
}

const metadata = message(
  [1, "a"],
  [5, ""],
  [8, message()],
  [11, message([1, "__proto__"], [2, ""])],
);
const port = message([2, ""], [3, 80], [4, message([1, 1], [2, 0], [3, "http"])], [5, 0]);
const service = body("v1", "Service", message([1, metadata], [2, message([1, port])]));

test("unset fields are dropped, while empty map values stay", () => {
  expect(decodeProtobuf(service)).toEqual({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "a", labels: JSON.parse('{"__proto__": ""}') },
    spec: { ports: [{ port: 80, targetPort: "http" }] },
    status: { loadBalancer: {} },
  });
});

test("the options of a delete are read under any API version, negative numbers included", () => {
  const options = decodeProtobuf(body("apps/v1", "DeleteOptions", message([1, -1], [3, 0])));
  expect(options).toMatchObject({ gracePeriodSeconds: -1, orphanDependents: false });
});

test("a schema that nests without end is refused", () => {
  let schema = message();
  for (let level = 0; level < 1000; level++) schema = message([28, schema]);
  const spec = message([7, message([4, message([1, schema])])]);
  const crd = body("apiextensions.k8s.io/v1", "CustomResourceDefinition", message([2, spec]));
  expect(() => decodeProtobuf(crd)).toThrow("exceeded max depth");
});

test("a damaged body gives an object or a DecodeError", () => {
  const edits = fc.array(fc.tuple(fc.nat(service.length - 1), fc.nat(255)), { maxLength: 3 });
  const isHandled = fc.property(edits, fc.nat(3), (changes, cut) => {
    const bytes = Buffer.from(service.subarray(0, service.length - cut));
    for (const [position, byte] of changes) bytes[position] = byte;
    try {
      return typeof decodeProtobuf(bytes).kind === "string";
    } catch (error) {
      return error instanceof DecodeError;
    }
  });
  fc.assert(isHandled, { seed: 1, numRuns: 3000 });
});
