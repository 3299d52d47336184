import { readFileSync } from "node:fs";
import { join } from "node:path";
import { importX509, jwtVerify } from "jose";
import { expect, test } from "vitest";
import { createCertificate } from "../../dist/server/certificate.js";
import { eventually, tempFolder } from "../support/cli.ts";
import { WIDGET_CRD } from "../support/plane.ts";
import { startEnvtest } from "./support.ts";

const CORE = "/api/v1/namespaces/default";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const POD_SPEC = { containers: [{ name: "main", image: "web" }] };

const named = (name, content) => ({ metadata: { name }, ...content });
const namesIn = ({ body }) => body.items.map(({ metadata }) => metadata.name);

test("it starts with what kube-apiserver creates, and collects nothing", async () => {
  const { admin } = await startEnvtest();
  expect((await admin("GET", `${CORE}/services/kubernetes`)).body.spec.clusterIP).toBe("10.0.0.1");
  expect(namesIn(await admin("GET", `${RBAC}/clusterroles`))).toContain("cluster-admin");
  for (const path of [CRDS, "/api/v1/serviceaccounts", "/api/v1/configmaps", "/api/v1/nodes"]) {
    expect(namesIn(await admin("GET", path))).toEqual([]);
  }

  const ownerReferences = [{ apiVersion: "v1", kind: "Secret", name: "gone", uid: "1" }];
  await admin("POST", `${CORE}/pods`, { metadata: { name: "a", ownerReferences }, spec: POD_SPEC });
  await admin("POST", "/api/v1/namespaces", named("old"));
  await admin("DELETE", "/api/v1/namespaces/old");
  // The CRD controller does run, so its work shows that collectors would have had their turn.
  await admin("POST", CRDS, WIDGET_CRD);
  await admin("DELETE", `${CRDS}/${WIDGET_CRD.metadata.name}`);
  await eventually(async () => expect(namesIn(await admin("GET", CRDS))).toEqual([]));
  expect((await admin("GET", `${CORE}/pods/a`)).body.status.phase).toBe("Pending");
  expect((await admin("GET", "/api/v1/namespaces/old")).body.status.phase).toBe("Terminating");
});

test("a quota limits only what its status states, and its usage never falls", async () => {
  const { admin } = await startEnvtest();
  const create = async (name) => (await admin("POST", `${CORE}/secrets`, named(name))).code;
  const hard = { secrets: "1" };
  await admin("POST", `${CORE}/resourcequotas`, named("q", { spec: { hard } }));
  expect([await create("a"), await create("b")]).toEqual([201, 201]);
  expect((await admin("GET", `${CORE}/resourcequotas/q`)).body.status).toEqual({});

  await admin("PATCH", `${CORE}/resourcequotas/q/status`, {
    status: { hard, used: { secrets: 0 } },
  });
  expect(await create("c")).toBe(201);
  await admin("DELETE", `${CORE}/secrets/c`);
  expect(await create("d")).toBe(403);
  expect((await admin("GET", `${CORE}/resourcequotas/q`)).body.status).toEqual({
    hard,
    used: hard,
  });
});

test("Services take their addresses and ports from the ranges of the flags", async () => {
  const { admin } = await startEnvtest({
    "service-cluster-ip-range": "192.168.7.8/29",
    "service-node-port-range": "4000-4000",
  });
  const create = async (name, spec) =>
    (
      await admin(
        "POST",
        `${CORE}/services`,
        named(name, { spec: { ports: [{ port: 80 }], ...spec } }),
      )
    ).body;
  expect((await create("x", { clusterIP: "10.96.0.9" })).message).toContain("192.168.7.8/29");
  const made = [await create("a", { type: "NodePort" })];
  expect(made[0].spec.ports[0].nodePort).toBe(4000);
  for (const name of "bcde") made.push(await create(name));
  const addresses = [10, 11, 12, 13, 14].map((host) => `192.168.7.${host}`);
  expect(made.map(({ spec }) => spec.clusterIP).sort()).toEqual(addresses);
  expect((await create("f")).message).toContain("range is full");
});

test("users are certificates and tokens, and RBAC judges them", async () => {
  const folder = tempFolder({ tokens: '\uFEFFsesame,bob,7,"ops,system:masters"\r\n' });
  const { admin, as, bearing, clientWith, accounts } = await startEnvtest({
    "token-auth-file": join(folder, "tokens"),
    "service-account-issuer": "https://issuer.example",
  });
  await admin("POST", `${CORE}/serviceaccounts`, named("robot"));
  const { token } = (await admin("POST", `${CORE}/serviceaccounts/robot/token`, { spec: {} })).body
    .status;
  const { payload } = await jwtVerify(token, await importX509(accounts.cert, "ES256"));
  expect(payload).toMatchObject({ iss: "https://issuer.example", aud: ["https://issuer.example"] });

  const answers = [
    [as("ann"), 403, 'User "ann"'],
    [bearing(token), 403, "system:serviceaccount:default:robot"],
    [bearing("sesame"), 404, "not found"],
    [bearing("wrong"), 401, "Unauthorized"],
    [clientWith({}), 403, "system:anonymous"],
    [clientWith(createCertificate(Date.now())), 401, "Unauthorized"],
  ];
  for (const [send, code, message] of answers) {
    const { body } = await send("GET", `${CORE}/pods/a`);
    expect(body).toMatchObject({ code, message: expect.stringContaining(message) });
  }
});

test("AlwaysAllow lets every user, but no stranger, do anything", async () => {
  const { as, clientWith } = await startEnvtest({ "authorization-mode": "AlwaysAllow" });
  const role = named("all", { rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }] });
  expect((await as("ann")("POST", `${RBAC}/clusterroles`, role)).code).toBe(201);
  expect((await clientWith({})("GET", `${CORE}/pods`)).code).toBe(401);
});

test("plugins and API versions that are turned off have no effect", async () => {
  const off =
    "ServiceAccount,DefaultTolerationSeconds,NamespaceLifecycle,TaintNodesByCondition,StorageObjectInUseProtection";
  const { admin } = await startEnvtest({
    "disable-admission-plugins": off,
    "runtime-config": "batch/v1=false",
  });
  const pod = await admin("POST", "/api/v1/namespaces/none/pods", named("a", { spec: POD_SPEC }));
  expect(pod.body.spec.tolerations).toBeUndefined();
  expect((await admin("POST", "/api/v1/nodes", named("a"))).body.spec).toEqual({});
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const claim = await admin("POST", `${CORE}/persistentvolumeclaims`, named("a", { spec }));
  expect([claim.code, claim.body.metadata.finalizers]).toEqual([201, undefined]);
  expect((await admin("GET", "/apis/batch/v1/jobs")).code).toBe(404);
  expect((await admin("GET", "/apis")).body.groups.map(({ name }) => name)).not.toContain("batch");
});

test("plugins that are turned on ask for an account, and for rights over owners", async () => {
  const { admin, as } = await startEnvtest({
    "disable-admission-plugins": "",
    "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
  });
  const pod = await admin("POST", `${CORE}/pods`, named("a", { spec: POD_SPEC }));
  expect(pod.body.message).toContain('serviceaccount "default" not found');

  const rule = (resource, ...verbs) => ({ apiGroups: [""], resources: [resource], verbs });
  const rules = [rule("secrets", "create", "patch"), rule("services/finalizers", "update")];
  await admin("POST", `${RBAC}/clusterroles`, named("r", { rules }));
  const binding = {
    roleRef: { kind: "ClusterRole", name: "r" },
    subjects: [{ kind: "User", name: "ann" }],
  };
  await admin("POST", `${RBAC}/clusterrolebindings`, named("r", binding));
  const ownedBy = (kind) => {
    const owner = { apiVersion: "v1", kind, name: "o", uid: kind, blockOwnerDeletion: true };
    return { metadata: { name: "a", ownerReferences: [owner] } };
  };
  const ann = async (...request) => (await as("ann")(...request)).body.message;
  expect(await ann("POST", `${CORE}/secrets`, ownedBy("Pod"))).toContain("can't set finalizers");
  expect(await ann("POST", `${CORE}/secrets`, ownedBy("Typo"))).toContain(
    "cannot find RESTMapping",
  );
  expect(await ann("POST", `${CORE}/secrets`, ownedBy("Service"))).toBeUndefined();
  expect(await ann("PATCH", `${CORE}/secrets/a`, ownedBy("Pod"))).toContain("can't delete");
});

test("the audit log has the requests that the policy picks", async () => {
  const rules = [{ level: "None", verbs: ["list"] }, { level: "Metadata" }];
  const policy = JSON.stringify({ kind: "Policy", omitStages: ["RequestReceived"], rules });
  const folder = tempFolder({ policy });
  const log = join(folder, "logs/audit.log");
  const { admin } = await startEnvtest({
    "audit-policy-file": join(folder, "policy"),
    "audit-log-path": log,
  });
  await admin("GET", `${CORE}/secrets`);
  await admin("POST", `${CORE}/secrets`, named("a"));
  expect(await eventually(() => JSON.parse(readFileSync(log, "utf8")))).toMatchObject({
    stage: "ResponseComplete",
    verb: "create",
    user: { username: "admin" },
    objectRef: { resource: "secrets", namespace: "default", name: "a", apiVersion: "v1" },
    responseStatus: { code: 201 },
  });
});

test("SLIPWAY_NODES gives the whole cluster", async () => {
  const { admin, serving } = await startEnvtest({}, { SLIPWAY_NODES: "2" });
  const labels = { app: "web" };
  const spec = {
    replicas: 2,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: POD_SPEC },
  };
  const path = "/apis/apps/v1/namespaces/default/deployments";
  await admin("POST", path, named("web", { spec }));
  await eventually(async () =>
    expect((await admin("GET", `${path}/web`)).body.status.readyReplicas).toBe(2),
  );
  expect(namesIn(await admin("GET", "/api/v1/nodes"))).toEqual(["node-1", "node-2"]);
  const { body } = await admin("GET", `${CORE}/configmaps/kube-root-ca.crt`);
  expect(body.data["ca.crt"]).toBe(serving.cert);

  await admin("DELETE", `${path}/web`);
  await eventually(async () => expect(namesIn(await admin("GET", `${CORE}/pods`))).toEqual([]));
});
