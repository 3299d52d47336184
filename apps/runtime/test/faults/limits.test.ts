import { once } from "node:events";
import { truncateSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VOLATILE_STORE } from "../../dist/store/store.js";
import { definition } from "../kinds/helpers.ts";
import { eventually, slipway, startServe, tempFolder } from "../support/cli.ts";
import { configMap, httpClient, startPlane } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const type = (name) => ({ type: `application/${name}` });

test("input past a limit is refused by a server with little memory, which then goes on", async () => {
  const env = { NODE_OPTIONS: "--max-old-space-size=128" };
  const { kubeconfig } = await startServe(join(tempFolder(), "state"), [], { env });
  const http = httpClient(kubeconfig);
  await http.send("POST", PATH, configMap("a", { k: "x".repeat(1000) }));

  const aliases = Array.from(
    { length: 20 },
    (_, n) => `k${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  );
  const doubling = Array.from({ length: 60 }, (_, n) => ({
    op: "copy",
    from: "/data",
    path: `/data/${n}`,
  }));
  const deepening = Array(5000).fill({ op: "copy", from: "/n", path: "/n/0" });
  const post = (body, options) => ["POST", PATH, body, options];
  const patch = (body) => ["PATCH", `${PATH}/a`, body, type("json-patch+json")];
  const cases = [
    [post("x".repeat(4 * 1024 * 1024)), 413, /limit is 3145728/],
    [post(`{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`), 400, /more than 200 levels/],
    [post(`a: ${"[".repeat(100_000)}`, type("yaml")), 400, /nest|depth/i],
    [post(`k0: &a0 x\n${aliases.join("\n")}`, type("yaml")), 400, /aliases expand/],
    [post('{"metadata":{"generation":9007199254740993}}'), 400, /beyond 2\^53/],
    [patch(doubling), 413, /may add, copy and move at most/],
    [
      patch([{ op: "add", path: "/n", value: [] }, ...deepening.slice(0, 12)].concat(deepening)),
      413,
      /at most/,
    ],
    [patch(Array(10_001).fill({ op: "test", path: "/x" })), 413, /maximum operations/],
    [["GET", `${PATH}?labelSelector=${"a,".repeat(5000)}a`], 400, /at most 8192 characters/],
    [["GET", `${PATH}/%zz`], 400, /malformed escape/],
  ];
  for (const [request, code, message] of cases) {
    expect((await http.send(...request)).body).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  }
  expect((await http.send("POST", PATH, configMap("b"))).code).toBe(201);
});

test("a CEL rule that works too hard is refused by a server with little memory", async () => {
  const env = { NODE_OPTIONS: "--max-old-space-size=128" };
  const http = httpClient((await startServe(join(tempFolder(), "state"), [], { env })).kubeconfig);
  const crd = definition({
    type: "array",
    maxItems: 1100,
    items: { type: "integer" },
    "x-kubernetes-validations": [{ rule: "self.all(a, self.all(b, a == b))" }],
  });
  const defined = await http.send("POST", CRDS, crd);
  expect(defined.code, defined.body.message).toBe(201);

  const create = (length) => {
    const widget = {
      apiVersion: "example.com/v1",
      kind: "Widget",
      metadata: { name: `w${length}` },
    };
    return http.send("POST", "/apis/example.com/v1/widgets", {
      ...widget,
      spec: Array(length).fill(0),
    });
  };
  await eventually(async () => expect((await create(10)).code).toBe(201));
  expect((await create(1100)).body).toMatchObject({
    code: 422,
    message: expect.stringMatching(/cost/),
  });
});

test("rules that each keep to their limit share the budget of their object", async () => {
  const { http } = await startPlane();
  const rule = { rule: "self.all(a, self.all(b, a == b))" };
  const crd = definition({
    type: "array",
    maxItems: 300,
    items: { type: "integer" },
    "x-kubernetes-validations": Array(60).fill(rule),
  });
  const defined = await http.send("POST", CRDS, crd);
  expect(defined.code, defined.body.message).toBe(201);

  const head = { apiVersion: "example.com/v1", kind: "Widget" };
  const create = (length) => {
    const widget = { ...head, metadata: { name: `w${length}` }, spec: Array(length).fill(0) };
    return http.send("POST", "/apis/example.com/v1/widgets", widget);
  };
  await eventually(async () => expect((await create(10)).code).toBe(201));
  expect((await create(300)).body).toMatchObject({
    code: 422,
    message: expect.stringContaining("running out of cost budget"),
  });
});

test("requests past the bound get 429, and those within it are still answered", async () => {
  let gate = Promise.resolve();
  let openGate;
  const { http, server } = await startPlane(
    {
      store: { ...VOLATILE_STORE, commit: () => gate },
    },
    { maxRequests: 20 },
  );
  gate = new Promise((resolve) => {
    openGate = resolve;
  });
  const waiting = Array.from({ length: 20 }, (_, n) => http.send("POST", PATH, configMap(`c${n}`)));
  await eventually(() => expect(server.inFlight.requests).toBe(20));
  const { code, headers } = await http.send("POST", PATH, configMap("late"));
  openGate();
  expect([code, headers["retry-after"]]).toEqual([429, "1"]);
  expect(new Set((await Promise.all(waiting)).map((reply) => reply.code))).toEqual(new Set([201]));
});

test("watches past their bound get 429, and leave room for other requests", async () => {
  const { http } = await startPlane({}, { maxWatches: 2, maxRequests: 1 });
  const path = `${PATH}?watch=true`;
  const watches = [await http.watch(path), await http.watch(path)];
  const { code, headers } = await http.send("GET", path);
  expect([code, headers["retry-after"]]).toEqual([429, "1"]);
  expect((await http.send("GET", PATH)).code).toBe(200);
  for (const watch of watches) watch.close();
});

test("a client that leaves half way through its body stores nothing and holds nothing", async () => {
  const { http, server } = await startPlane();
  const body = JSON.stringify(configMap("a"));
  const request = http.begin("POST", PATH, { headers: { "content-length": body.length + 1 } });
  request.write(body);
  await eventually(() => expect(server.inFlight.requests).toBe(1));
  await once(request.destroy(), "error");
  await eventually(() => expect(server.inFlight.requests).toBe(0));
  expect((await http.send("GET", `${PATH}/a`)).code).toBe(404);
});

test("no route but health and version answers without the token", async () => {
  const { http } = await startPlane();
  const codes = (paths, authorization) =>
    Promise.all(
      paths.map(async (path) => {
        return (await http.send("GET", path, undefined, { headers: { authorization } })).code;
      }),
    );
  const open = ["/version", "/readyz", "/livez", "/healthz"];
  const closed = [
    "/",
    "/api",
    "/apis",
    "/openapi/v2",
    "/openapi/v3",
    "/metrics",
    PATH,
    `${PATH}?watch=1`,
  ];
  const disguised = ["/version/x", "/readyz/api", "//api", "/%zz", "/nowhere"];
  expect(new Set(await codes(open, ""))).toEqual(new Set([200]));
  for (const authorization of ["", "Bearer", `Bearer ${"x".repeat(32)}`]) {
    expect(new Set(await codes([...closed, ...disguised], authorization))).toEqual(new Set([401]));
  }
});

test("a field's name stays text in a warning header", async () => {
  const { http } = await startPlane();
  const { code, headers } = await http.send("POST", PATH, {
    ...configMap("a"),
    "é\r\nX-Evil: 1": 1,
  });
  expect([code, headers["x-evil"]]).toEqual([201, undefined]);
  expect(Buffer.from(headers.warning, "latin1").toString()).toContain('unknown field \\"é');
});

test("a refusal lists at most a thousand faults", async () => {
  const { kubeconfig } = await startServe(join(tempFolder(), "state"), []);
  const pod = { metadata: { name: "a" }, spec: { containers: Array(2000).fill({}) } };
  const reply = await httpClient(kubeconfig).send("POST", "/api/v1/namespaces/default/pods", pod);
  expect(reply.body.details.causes).toHaveLength(1000);
});

test.each([
  ["long", `true${" ".repeat(100_000)}`, /exceeds limit: 100000/],
  ["deep", `${"(".repeat(65)}true${")".repeat(65)}`, /exceeded: 64/],
])("a CRD with a rule that is too %s is refused", async (_, rule, message) => {
  const { http } = await startPlane();
  const crd = definition({ type: "string", "x-kubernetes-validations": [{ rule }] });
  expect((await http.send("POST", CRDS, crd)).body).toMatchObject({
    code: 422,
    message: expect.stringMatching(message),
  });
});

test("a printer column whose path has more than 1,024 characters is empty", async () => {
  const { http } = await startPlane();
  const keys = ["a".repeat(1024 - ".spec.".length), "b".repeat(1025 - ".spec.".length)];
  const crd = definition({ type: "object", additionalProperties: { type: "string" } });
  crd.spec.versions[0].additionalPrinterColumns = keys.map((key) => ({
    name: key[0],
    type: "string",
    jsonPath: `.spec.${key}`,
  }));
  await http.send("POST", CRDS, crd);
  const path = "/apis/example.com/v1/widgets";
  const spec = Object.fromEntries(keys.map((key) => [key, "shown"]));
  const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, spec };
  await eventually(async () => expect((await http.send("POST", path, widget)).code).toBe(201));
  const headers = { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" };
  const { body } = await http.send("GET", path, undefined, { headers });
  expect(body.rows[0].cells).toEqual(["w", "shown", null]);
});

/** A control plane where one policy judges each new ConfigMap. */
async function startWithPolicy(validations, action) {
  const { http } = await startPlane();
  const root = "/apis/admissionregistration.k8s.io/v1";
  const metadata = { name: "p" };
  const rule = {
    apiGroups: [""],
    apiVersions: ["v1"],
    operations: ["CREATE"],
    resources: ["configmaps"],
  };
  const policy = { matchConstraints: { resourceRules: [rule] }, validations };
  const binding = { policyName: "p", validationActions: [action] };
  expect(
    (await http.send("POST", `${root}/validatingadmissionpolicies`, { metadata, spec: policy }))
      .code,
  ).toBe(201);
  expect(
    (
      await http.send("POST", `${root}/validatingadmissionpolicybindings`, {
        metadata,
        spec: binding,
      })
    ).code,
  ).toBe(201);
  return http;
}

test.each([
  ["in one expression", 1, 1100, /cost/],
  ["in all its expressions together", 120, 300, /running out of cost budget/],
])("a policy that works too hard %s follows its failurePolicy", async (_, count, keys, message) => {
  const expression = "object.data.all(a, object.data.all(b, a != ''))";
  const http = await startWithPolicy(Array(count).fill({ expression }), "Deny");
  const withKeys = (length) => {
    const data = Object.fromEntries(Array.from({ length }, (_, n) => [`k${n}`, ""]));
    return http.send("POST", PATH, configMap(`c${length}`, data));
  };
  expect((await withKeys(10)).code).toBe(201);
  expect((await withKeys(keys)).body).toMatchObject({
    code: 422,
    message: expect.stringMatching(message),
  });
});

test("a reply has at most 128 warnings", async () => {
  const validations = Array.from({ length: 130 }, (_, n) => ({
    expression: "false",
    message: `${n}`,
  }));
  const http = await startWithPolicy(validations, "Warn");
  const request = http.begin("POST", PATH);
  const [response] = await once(request.end(JSON.stringify(configMap("a"))), "response");
  expect(response.resume().headersDistinct.warning).toHaveLength(128);
});

test("a token lives from ten minutes to 2^32 seconds", async () => {
  const { http } = await startPlane();
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await http.send("POST", accounts, { metadata: { name: "a" } });
  const replies = [599, 600, 2 ** 32, 2 ** 32 + 1].map((expirationSeconds) =>
    http.send("POST", `${accounts}/a/token`, { spec: { expirationSeconds } }),
  );
  expect((await Promise.all(replies)).map(({ code }) => code)).toEqual([422, 201, 201, 422]);
});

test("headers may have up to 256 KiB", async () => {
  const { http } = await startPlane();
  const codeWith = async (kibibytes) => {
    const headers = { "x-padding": "x".repeat(kibibytes * 1024) };
    return (await http.send("GET", PATH, undefined, { headers })).code;
  };
  expect([await codeWith(255), await codeWith(256)]).toEqual([200, 431]);
});

test("a manifest file beyond 256 MiB is bad input", async () => {
  const file = join(tempFolder({ "large.yaml": "" }), "large.yaml");
  truncateSync(file, 256 * 1024 * 1024 + 1);
  expect(await slipway(["plan", "-f", file])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("larger than 256 MiB"),
  });
});

test("each start has a token of its own", async () => {
  const [first, second] = await Promise.all([startPlane(), startPlane()]);
  const authorization = `Bearer ${/token: "?([^\s"]+)/.exec(first.server.kubeconfig)[1]}`;
  const codeAt = async ({ http }) =>
    (await http.send("GET", PATH, undefined, { headers: { authorization } })).code;
  expect([await codeAt(first), await codeAt(second)]).toEqual([200, 401]);
});

test("serve listens on 127.0.0.1 alone, and its log of requests has no object's content", async () => {
  const serve = await startServe(join(tempFolder(), "state"), ["--log-requests"]);
  const [, port] = /https:\/\/127\.0\.0\.1:(\d+)/.exec(serve.kubeconfig);
  // A server on every interface would answer at this other address of loopback too.
  await expect(once(connect(Number(port), "127.0.0.2"), "connect")).rejects.toThrow("ECONNREFUSED");

  const http = httpClient(serve.kubeconfig);
  await http.send("POST", PATH, configMap("good", { key: "confidential" }));
  await http.send("POST", PATH, configMap("bad", { "confidential!": "confidential" }));
  serve.child.kill();
  const { stderr } = await serve.exited;
  const entries = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.flatMap(({ code }) => code ?? [])).toEqual([201, 422]);
  expect(stderr).not.toContain("confidential");
});

test("the defaults of a CRD share one budget for their rules", async () => {
  const { http } = await startPlane();
  const list = {
    type: "array",
    maxItems: 300,
    items: { type: "integer" },
    default: Array(300).fill(0),
    "x-kubernetes-validations": [{ rule: "self.all(a, self.all(b, a == b))" }],
  };
  const define = (length) => {
    const properties = Object.fromEntries(Array.from({ length }, (_, n) => [`p${n}`, list]));
    return http.send("POST", `${CRDS}?dryRun=All`, definition({ type: "object", properties }));
  };
  expect((await define(1)).code).toBe(201);
  expect((await define(60)).body).toMatchObject({
    code: 422,
    message: expect.stringContaining("running out of cost budget"),
  });
});
