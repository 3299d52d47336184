// What recorded scenarios cannot show: races, admission, and the controllers' part.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { configMap, startPlane, WIDGET_CRD } from "../support/plane.ts";

const TEAM = "/api/v1/namespaces/team";
const BUDGETS = "/apis/policy/v1/namespaces/team/poddisruptionbudgets";
const POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";

async function setUp() {
  const { http } = await startPlane();
  const checked = async (...request) => {
    const { code, body } = await http.send(...request);
    expect(code, body.message).toBeLessThan(300);
    return body;
  };
  const post = (path, body) => checked("POST", path, body);
  const merge = (path, body) =>
    checked("PATCH", path, body, { type: "application/merge-patch+json" });
  await post("/api/v1/namespaces", { metadata: { name: "team" } });
  const addPod = (name, metadata) =>
    post(`${TEAM}/pods`, {
      metadata: { name, ...metadata },
      spec: { containers: [{ name: "app", image: "app:1" }] },
    });
  const act = (subresource, name, fields) =>
    http.send("POST", `${TEAM}/pods/${name}/${subresource}`, { metadata: { name }, ...fields });
  async function deny(operation, resource, expression) {
    const rule = { apiGroups: [""], apiVersions: ["v1"], operations: [operation] };
    const metadata = { name: resource.replace("/", "-") };
    const matchConstraints = { resourceRules: [{ ...rule, resources: [resource] }] };
    const validations = [{ expression: `!(${expression})`, message: "not this one" }];
    await post(`${POLICIES}ies`, { metadata, spec: { matchConstraints, validations } });
    const spec = { policyName: metadata.name, validationActions: ["Deny"] };
    await post(`${POLICIES}ybindings`, { metadata, spec });
  }
  const conditions = async () => {
    const { status } = await checked("GET", TEAM);
    return Object.fromEntries((status.conditions ?? []).map((it) => [it.type, it.status]));
  };
  return { http, post, merge, addPod, act, deny, conditions };
}

test("racing evictions take no more than the budget allows", async () => {
  const { http, post, merge, addPod, act } = await setUp();
  const names = Array.from({ length: 12 }, (_, n) => `p${n}`);
  const running = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  for (const name of names) {
    await addPod(name);
    await merge(`${TEAM}/pods/${name}/status`, { status: running });
  }
  await post(BUDGETS, { metadata: { name: "all" }, spec: { selector: {}, maxUnavailable: 5 } });
  await merge(`${BUDGETS}/all/status`, {
    status: { observedGeneration: 1, disruptionsAllowed: 5 },
  });

  const replies = await Promise.all(names.map((name) => act("eviction", name)));
  const refused = names.filter((_, index) => replies[index].code === 429);
  expect(refused).toHaveLength(7);
  const { items } = (await http.send("GET", `${TEAM}/pods`)).body;
  expect(items.map(({ metadata }) => metadata.name)).toEqual(refused.sort());
});

test("of racing bindings, one wins", async () => {
  const { http, addPod, act } = await setUp();
  await addPod("a");
  const nodes = ["n1", "n2", "n3", "n4"];
  const replies = await Promise.all(nodes.map((name) => act("binding", "a", { target: { name } })));
  const codes = replies.map(({ code }) => code);
  expect(codes.toSorted()).toEqual([201, 409, 409, 409]);
  const { spec } = (await http.send("GET", `${TEAM}/pods/a`)).body;
  expect(spec.nodeName).toBe(nodes[codes.indexOf(201)]);
});

test("admission sees an Eviction or a Binding, and not the writes that follow", async () => {
  const { addPod, act, deny } = await setUp();
  for (const name of ["kept", "free"]) await addPod(name);
  await deny("*", "pods", "true");
  await deny("CREATE", "pods/binding", "object.target.name == 'bad'");
  await deny(
    "CREATE",
    "pods/eviction",
    "request.kind.kind == 'Eviction' && request.name == 'kept'",
  );
  const replies = [
    await act("binding", "free", { target: { name: "bad" } }),
    await act("binding", "free", { target: { name: "good" } }),
    await act("eviction", "kept"),
    await act("eviction", "free"),
  ];
  expect(replies.map(({ code }) => code)).toEqual([422, 201, 422, 201]);
});

test("a signing request names whoever made it", async () => {
  const { post } = await setUp();
  const recorded = new URL("../../../../tools/vectors/api/subresources.jsonl", import.meta.url);
  const [, request] = /"request":"([^"]+)"/.exec(readFileSync(recorded, "utf8"));
  const given = { request, signerName: "example.com/a", usages: ["any"] };
  const { spec } = await post("/apis/certificates.k8s.io/v1/certificatesigningrequests", {
    metadata: { name: "a" },
    spec: { ...given, username: "mallory", uid: "7", extra: { a: ["b"] } },
  });
  const groups = ["system:masters", "system:authenticated"];
  expect(spec).toEqual({ ...given, username: "admin", groups });
});

test("a namespace's Pods go before its other contents, and its conditions say what remains", async () => {
  const { http, post, merge, addPod, conditions } = await setUp();
  await addPod("held", { finalizers: ["example.com/hold"] });
  await post(`${TEAM}/configmaps`, configMap("a", {}, { namespace: "team" }));
  await http.send("DELETE", TEAM);
  await eventually(async () =>
    expect(await conditions()).toEqual({
      NamespaceDeletionDiscoveryFailure: "False",
      NamespaceDeletionGroupVersionParsingFailure: "False",
      NamespaceDeletionContentFailure: "False",
      NamespaceContentRemaining: "True",
      NamespaceFinalizersRemaining: "True",
    }),
  );
  expect((await http.send("GET", `${TEAM}/configmaps/a`)).code).toBe(200);
  await merge(`${TEAM}/pods/held`, { metadata: { finalizers: null } });
  await eventually(async () => expect((await http.send("GET", TEAM)).code).toBe(404));
});

test("a refused delete shows in the namespace's conditions, and is tried again", async () => {
  const { http, post, deny, conditions } = await setUp();
  await post(`${TEAM}/configmaps`, configMap("a", {}, { namespace: "team" }));
  await post(`${TEAM}/secrets`, { metadata: { name: "a" } });
  await deny("DELETE", "configmaps", "true");
  await http.send("DELETE", TEAM);
  await eventually(async () =>
    expect(await conditions()).toMatchObject({ NamespaceDeletionContentFailure: "True" }),
  );
  expect((await http.send("GET", `${TEAM}/secrets/a`)).code).toBe(404);
  await http.send("DELETE", `${POLICIES}ybindings/configmaps`);
  await eventually(async () => expect((await http.send("GET", TEAM)).code).toBe(404));
});

test("an object whose CRD was forced away no longer holds its namespace", async () => {
  const { http, post, merge, conditions } = await setUp();
  const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const crd = `${crds}/${WIDGET_CRD.metadata.name}`;
  await post(crds, WIDGET_CRD);
  const metadata = { name: "a", finalizers: ["example.com/hold"] };
  const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata };
  await eventually(() => post("/apis/example.com/v1/namespaces/team/widgets", widget));
  await http.send("DELETE", TEAM);
  await eventually(async () => expect((await conditions()).NamespaceContentRemaining).toBe("True"));
  await http.send("DELETE", crd);
  await merge(crd, { metadata: { finalizers: null } });
  await eventually(async () => expect((await http.send("GET", TEAM)).code).toBe(404));
});
