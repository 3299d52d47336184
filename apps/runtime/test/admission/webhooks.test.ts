import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { ConfigMap } from "@slipway/client/kinds";
import { expect, onTestFinished, test } from "vitest";
import { targetOf } from "../../dist/admission/webhooks/transport.js";
import { createCertificate } from "../../dist/server/certificate.js";
import { startPlane, WIDGET_CRD, WIDGETS } from "../support/plane.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const patching = (path, value) => ({
  allowed: true,
  patchType: "JSONPatch",
  patch: base64(JSON.stringify([{ op: "add", path, value }])),
});
const SAMPLE = { metadata: { name: "a" }, data: { own: "1" } };

/** `answer` gives the review's response, or text to send in place of the whole review. */
async function listen(answer, keys = createCertificate(Date.now())) {
  const server = createServer(keys, async (incoming, outgoing) => {
    const { request, ...type } = await json(incoming);
    const given = await answer(request, incoming.url);
    outgoing.end(
      typeof given === "string"
        ? given
        : JSON.stringify({ ...type, response: { uid: request.uid, ...given } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://localhost:${server.address().port}/`, caBundle: base64(keys.cert) };
}

async function register({ http }, type, name, answer, more = {}) {
  const rules = [
    { apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["configmaps"] },
  ];
  const webhook = {
    name: `${name}.example.com`,
    clientConfig: await listen(answer),
    rules,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    ...more,
  };
  const path = `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`;
  expect((await http.send("POST", path, { metadata: { name }, webhooks: [webhook] })).code).toBe(
    201,
  );
}

test("as envtest sets one up, a webhook has a path to clean, and its own certificate for a bundle", async () => {
  const plane = await startPlane();
  const pem = readFileSync(new URL("../fixtures/leaf.pem", import.meta.url), "utf8");
  const answer = (_, path) => patching("/data/path", path);
  const { url, caBundle } = await listen(answer, { cert: pem, key: pem });
  await register(plane, "mutating", "a", answer, {
    clientConfig: { url: `${url}/a//b/`, caBundle },
  });
  const { body } = await plane.http.send("POST", "/api/v1/namespaces/default/configmaps", SAMPLE);
  expect(body.data.path).toBe("/a/b?timeout=10s");
});

test("a webhook is reinvoked after a later change, and its fields belong to nobody", async () => {
  const plane = await startPlane();
  await register(
    plane,
    "mutating",
    "a",
    ({ object }) => patching("/data/saw", object.data.late ?? "none"),
    { reinvocationPolicy: "IfNeeded" },
  );
  await register(plane, "mutating", "b", () => patching("/data/late", "yes"));
  const { data, metadata } = await plane.cluster.apply(ConfigMap, SAMPLE);
  expect(data).toEqual({ own: "1", saw: "yes", late: "yes" });
  expect(metadata.managedFields.map((it) => it.fieldsV1)).toEqual([{ "f:data": { "f:own": {} } }]);
});

test("a denial, its warnings and its conditions reach even an apply that changes nothing", async () => {
  const plane = await startPlane();
  await plane.cluster.apply(ConfigMap, SAMPLE);
  const matchConditions = [{ name: "a", expression: "request.name == 'a'" }];
  await register(
    plane,
    "validating",
    "v",
    ({ operation, dryRun }) => ({
      allowed: false,
      warnings: ["careful"],
      status: { message: `${operation} ${dryRun}` },
    }),
    { matchConditions },
  );
  const warnings = [];
  const applying = plane.cluster.apply(ConfigMap, SAMPLE, {
    dryRun: true,
    onWarning: (it) => warnings.push(it),
  });
  await expect(applying).rejects.toThrow(
    'admission webhook "v.example.com" denied the request: UPDATE true',
  );
  expect(warnings).toEqual(["careful"]);
  await plane.cluster.apply(ConfigMap, { metadata: { name: "b" } });
});

test("of a webhook's warnings, the first 32 are passed on, cut at 4,096 characters", async () => {
  const plane = await startPlane();
  const warnings = Array.from({ length: 33 }, (_, n) => `${n}`.padEnd(n === 0 ? 5000 : 0, "x"));
  await register(plane, "validating", "v", () => ({ allowed: true, warnings }));
  const request = plane.http.begin("POST", "/api/v1/namespaces/default/configmaps");
  const [response] = await once(request.end(JSON.stringify(SAMPLE)), "response");
  expect(response.resume().headersDistinct.warning).toEqual(
    warnings.slice(0, 32).map((text) => `299 - "${text.slice(0, 4096)}"`),
  );
});

test("a webhook may write the object under review", async () => {
  const plane = await startPlane();
  await plane.cluster.apply(ConfigMap, SAMPLE);
  const set = (key) =>
    plane.cluster.patch(ConfigMap, "a", { type: "merge", body: { data: { [key]: "1" } } });
  await register(plane, "validating", "v", async ({ object }) => {
    if (!object.data.inner) await set("inner");
    return { allowed: true };
  });
  expect((await set("outer")).data).toEqual({ own: "1", inner: "1", outer: "1" });
});

test.each([
  ["slow", () => new Promise(() => {}), "context deadline exceeded", 1],
  ["huge", () => " ".repeat(33 * 2 ** 20), "is larger than", 30],
  ["malformed", () => "{", "failed to call webhook", 30],
  ["misaddressed", () => ({ uid: "other", allowed: true }), "expected response.uid", 30],
])("a %s reply follows the failure policy", async (_, answer, why, timeoutSeconds) => {
  const plane = await startPlane();
  await register(plane, "validating", "lenient", answer, {
    timeoutSeconds,
    failurePolicy: "Ignore",
  });
  await plane.cluster.apply(ConfigMap, SAMPLE);
  await register(plane, "validating", "strict", answer, { timeoutSeconds });
  await expect(plane.cluster.delete(ConfigMap, "a")).rejects.toThrow(why);
  expect(await plane.cluster.get(ConfigMap, "a")).toBeDefined();
});

test.each(["10.0.0.1", "example.com", "127.0.0.1.example.com", "localhost@example.com", "0.0.0.0"])(
  "%s is no target",
  (host) => {
    expect(targetOf({ url: `https://${host}/` }, {})).toBe("its URL is not on loopback");
  },
);

test("a copy calls no webhook, and says so", async () => {
  const plane = await startPlane({ mode: "copy" });
  await register(plane, "validating", "v", () => ({ allowed: false }));
  const warnings = [];
  await plane.cluster.apply(ConfigMap, SAMPLE, { onWarning: (it) => warnings.push(it) });
  expect(warnings).toEqual([expect.stringContaining('"v.example.com" was skipped')]);
});

test("a conversion webhook stands between the versions", async () => {
  const { http, cluster } = await startPlane();
  const clientConfig = await listen(({ objects, desiredAPIVersion: apiVersion }) => ({
    result: { status: "Success" },
    convertedObjects: objects.map(({ size, bytes, ...rest }) => ({
      ...rest,
      apiVersion,
      size: bytes,
      bytes: size,
    })),
  }));
  const [v1] = WIDGET_CRD.spec.versions;
  const conversion = {
    strategy: "Webhook",
    webhook: { clientConfig, conversionReviewVersions: ["v1"] },
  };
  const spec = {
    ...WIDGET_CRD.spec,
    conversion,
    versions: [v1, { ...v1, name: "v2", storage: false }],
  };
  await http.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    ...WIDGET_CRD,
    spec,
  });
  await expect
    .poll(async () => (await http.send("GET", "/apis/example.com/v2")).code, { timeout: 30_000 })
    .toBe(200);
  const v2 = { ...WIDGETS, version: "v2" };
  const first = await cluster.apply(v2, { metadata: { name: "w" }, bytes: 1 });
  expect(first.bytes).toBe(1);
  expect((await cluster.get(WIDGETS, "w")).size).toBe(1);
  expect(await cluster.apply(v2, { metadata: { name: "w" }, bytes: 1 })).toEqual(first);
  await cluster.apply(v2, { metadata: { name: "w" }, bytes: 2 });
  expect((await cluster.list(v2)).items.map((it) => it.bytes)).toEqual([2]);
});
