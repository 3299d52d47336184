import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VOLATILE_STORE } from "../../dist/store/store.js";
import { definition } from "../kinds/helpers.ts";
import { eventually, startServe, tempFolder } from "../support/cli.ts";
import { configMap, httpClient, startPlane } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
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
  const defined = await http.send(
    "POST",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    crd,
  );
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
