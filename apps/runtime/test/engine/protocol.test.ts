import { text } from "node:stream/consumers";
import { dump } from "js-yaml";
import { PbfReader } from "pbf";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { configMap, startPlane, WIDGET_CRD } from "../support/plane.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const MERGE = { type: "application/merge-patch+json" };

const widget = (name, spec) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name },
  spec,
});

function withSpec(spec) {
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return { spec: { ...WIDGET_CRD.spec, versions: [{ ...WIDGET_CRD.spec.versions[0], schema }] } };
}

async function define(http, changes) {
  expect((await http.send("POST", CRDS, { ...WIDGET_CRD, ...changes })).code).toBe(201);
  await eventually(async () => expect((await http.send("GET", WIDGETS)).code).toBe(200));
}

test("each JSON reply ends with one newline", async () => {
  const { http } = await startPlane();
  const requests = [
    ["POST", CONFIG_MAPS, configMap("a")],
    ["GET", CONFIG_MAPS],
    ["DELETE", `${CONFIG_MAPS}/a`],
    ["GET", `${CONFIG_MAPS}/a`],
    ["GET", "/apis"],
    ["POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}],
  ];
  for (const request of requests) expect(await text(await http.open(...request))).toMatch(/}\n$/);
});

test("a selector at the limit is served, however much of it is escaped", async () => {
  const { http } = await startPlane();
  const list = (length) => {
    const selector = "metadata.name=".padEnd(length, "€");
    return http.send("GET", `${CONFIG_MAPS}?fieldSelector=${encodeURIComponent(selector)}`);
  };
  expect([(await list(8192)).code, (await list(8193)).code]).toEqual([200, 400]);
});

test("an object at the limit of nesting can be put back in every form", async () => {
  const { http } = await startPlane();
  await define(http);
  const nested = (levels) => (levels === 0 ? 1 : { a: nested(levels - 1) });
  expect((await http.send("POST", WIDGETS, widget("a", nested(200)))).code).toBe(400);
  const { body } = await http.send("POST", WIDGETS, widget("a", nested(199)));
  const managed = [
    { op: "replace", path: "/metadata/managedFields", value: body.metadata.managedFields },
  ];
  const replies = [
    await http.send("PUT", `${WIDGETS}/a`, body),
    await http.send("PUT", `${WIDGETS}/a`, dump(body), { type: "application/yaml" }),
    await http.send("PATCH", `${WIDGETS}/a`, body, MERGE),
    await http.send("PATCH", `${WIDGETS}/a`, managed, { type: "application/json-patch+json" }),
  ];
  expect(replies.map(({ code }) => code)).toEqual([200, 200, 200, 200]);
});

test("defaults that outgrow the limit refuse a write, and never strand a stored object", async () => {
  const { http } = await startPlane();
  const listOf = (note) =>
    withSpec({ type: "array", items: { type: "object", properties: { note } } });
  await define(http, listOf({ type: "string" }));
  const items = Array(30_000).fill({});
  expect((await http.send("POST", WIDGETS, widget("old", items))).code).toBe(201);

  const note = "x".repeat(100_000);
  const defaulting = listOf({ type: "string", default: note });
  await http.send("PATCH", `${CRDS}/${WIDGET_CRD.metadata.name}`, defaulting, MERGE);
  expect((await http.send("POST", WIDGETS, widget("small", [{}]))).body.spec).toEqual([{ note }]);
  expect((await http.send("POST", WIDGETS, widget("new", items))).body).toMatchObject({
    code: 413,
    message: expect.stringContaining("defaults"),
  });
  expect((await http.send("GET", `${WIDGETS}/old`)).code).toBe(200);
  expect((await http.send("DELETE", `${WIDGETS}/old`)).code).toBe(200);
});

test("OpenAPI v2 follows the CRDs, and its tag says when it has not changed", async () => {
  const { http } = await startPlane();
  const get = (tag = "") =>
    http.send("GET", "/openapi/v2", undefined, { headers: { "if-none-match": tag } });
  const before = await get();
  expect((await get(before.headers.etag)).code).toBe(304);

  await define(http, withSpec({ type: "string" }));
  const { body, headers } = await get(before.headers.etag);
  expect(body.definitions["com.example.v1.Widget"].properties.spec).toEqual({ type: "string" });
  const references = JSON.stringify(body).matchAll(/"\$ref":"#\/definitions\/([^"]+)"/g);
  const names = new Set([...references].map(([, name]) => name));
  expect([...names].filter((name) => !body.definitions[name])).toEqual([]);

  await http.send("DELETE", `${CRDS}/${WIDGET_CRD.metadata.name}`);
  await eventually(async () => expect((await get(headers.etag)).body).toEqual(before.body));
});

test("OpenAPI v2 in protobuf has the definitions of the JSON", async () => {
  const { http } = await startPlane();
  await define(http);
  const accept = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
  const response = await http.open("GET", "/openapi/v2", undefined, { headers: { accept } });
  expect(response.headers["content-type"]).toBe(accept.replace("@", "."));
  const fieldsOf = (bytes, wanted) =>
    new PbfReader(bytes).readFields((field, found, reader) => {
      if (field === wanted) found.push(reader.readBytes());
    }, []);
  const [definitions] = fieldsOf(Buffer.concat(await response.toArray()), 9);
  const names = fieldsOf(definitions, 1).map((it) => Buffer.from(fieldsOf(it, 1)[0]).toString());
  expect(names).toEqual(Object.keys((await http.send("GET", "/openapi/v2")).body.definitions));
});

test("replacing a NetworkPolicy with an empty list that it lacked starts a new generation", async () => {
  const { http } = await startPlane();
  const path = "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies";
  const policy = (podSelector) => ({ metadata: { name: "a" }, spec: { podSelector } });
  const generationAfter = async (podSelector) =>
    (await http.send("PUT", `${path}/a`, policy(podSelector))).body.metadata.generation;
  await http.send("POST", path, policy({}));
  expect(await generationAfter({})).toBe(1);
  expect(await generationAfter({ matchExpressions: [] })).toBe(2);
});
