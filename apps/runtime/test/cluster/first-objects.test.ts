import { keyOf, nameOf } from "@slipway/client";
import {
  ClusterRole,
  ConfigMap,
  Endpoints,
  Namespace,
  Secret,
  Service,
  ServiceAccount,
  StorageClass,
} from "@slipway/client/kinds";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { startControlPlane } from "../../dist/index.js";
import { tempFolder } from "../support/cli.ts";
import { connect, httpClient, startPlane } from "../support/plane.ts";
import { startCluster } from "./support.ts";

const decoded = (text) => Buffer.from(text, "base64").toString();
const trustedBy = (kubeconfig) =>
  decoded(load(kubeconfig).clusters[0].cluster["certificate-authority-data"]);

test("the first objects are in the form that a write would store", async () => {
  const { engine, cluster } = await startCluster({ nodes: 0 });
  const kinds = new Set();
  const compared = engine.state.storages().flatMap((storage) => {
    const endpoint = engine.catalog.forStorage(storage);
    const isOurs = endpoint && !/^(namespaces|customresourcedefinitions)/.test(storage);
    return (isOurs ? engine.state.collection(storage).all() : []).map(async (stored) => {
      const { json, revision, ...header } = stored;
      kinds.add(endpoint.resource.kind);
      const object = JSON.parse(json);
      object.metadata.annotations = { ...object.metadata.annotations, touched: "yes" };
      const written = await cluster.replace(endpoint.resource, structuredClone(object));
      const { managedFields, resourceVersion } = written.metadata;
      Object.assign(object.metadata, { managedFields, resourceVersion });
      expect(written).toEqual(object);
      const after = engine.state.get(storage, stored);
      expect({ ...after, json: undefined, revision: undefined }).toEqual(header);
    });
  });
  await Promise.all(compared);
  expect([...kinds].sort().join(" ")).toBe(
    "ClusterRole ClusterRoleBinding ConfigMap EndpointSlice Endpoints IPAddress PriorityClass " +
      "Role RoleBinding Service ServiceAccount ServiceCIDR StorageClass",
  );
});

test("the controllers find nothing to write in a new cluster", async () => {
  const { engine } = await startCluster({ nodes: 0 });
  const stored = engine.state.storages().flatMap((it) => engine.state.collection(it).all());
  // Revision 1 is the empty state, and each object took one.
  expect(engine.state.revision).toBe(1 + stored.length);
});

test("a plain control plane has none of them", async () => {
  const { cluster } = await startPlane();
  for (const kind of [Service, ServiceAccount, ConfigMap, ClusterRole, StorageClass]) {
    expect((await cluster.list(kind)).items).toEqual([]);
  }
});

test("the kubernetes Service comes back, and nobody else gets its address", async () => {
  const { cluster, settled } = await startCluster();
  const { metadata } = await cluster.get(Service, "kubernetes");
  await cluster.delete(Service, "kubernetes");
  await settled();
  expect((await cluster.get(Service, "kubernetes")).metadata.uid).not.toBe(metadata.uid);
  expect((await cluster.get(Endpoints, "kubernetes")).subsets).toHaveLength(1);
  const spec = { clusterIP: "10.96.0.1", ports: [{ port: 80 }] };
  await expect(cluster.create(Service, { metadata: { name: "rival" }, spec })).rejects.toThrow(
    "already allocated",
  );
});

test("each namespace gets its account and root CA, and gets them back", async () => {
  const { cluster, settled, server, errors } = await startCluster();
  const [account, rootCa] = ["default", "kube-root-ca.crt"].map((name) => ({
    namespace: "shop",
    name,
  }));
  const expectBoth = async () => {
    await settled();
    expect(await cluster.get(ServiceAccount, account)).toBeDefined();
    const { data } = await cluster.get(ConfigMap, rootCa);
    expect(data).toEqual({ "ca.crt": trustedBy(server.kubeconfig) });
  };
  await cluster.create(Namespace, { metadata: { name: "shop" } });
  await expectBoth();
  await cluster.delete(ServiceAccount, account);
  await cluster.delete(ConfigMap, rootCa);
  await expectBoth();
  await cluster.patch(ConfigMap, rootCa, { type: "merge", body: { data: { other: "x" } } });
  await expectBoth();
  await cluster.delete(Namespace, "shop");
  await expect.poll(() => cluster.get(Namespace, "shop")).toBeUndefined();
  expect(errors).toEqual([]);
});

test("after a restart the root CA is still the server's, and a deleted default class stays gone", async () => {
  const state = tempFolder({});
  const first = await startControlPlane({ state, nodes: 0 });
  const classPath = "/apis/storage.k8s.io/v1/storageclasses/slipway";
  expect((await httpClient(first.kubeconfig).send("DELETE", classPath)).code).toBe(200);
  await first.stop();

  const second = await startControlPlane({ state });
  try {
    const { send } = httpClient(second.kubeconfig);
    const { body } = await send("GET", "/api/v1/namespaces/default/configmaps/kube-root-ca.crt");
    expect(body.data["ca.crt"]).toBe(trustedBy(second.kubeconfig));
    expect(trustedBy(first.kubeconfig)).toBe(trustedBy(second.kubeconfig));
    expect((await send("GET", classPath)).code).toBe(404);
  } finally {
    await second.stop();
  }
});

test("a user's certificate is accepted by a server that keeps its own", async () => {
  const { server } = await startCluster();
  const identity = { user: "ann", groups: ["system:masters"], credential: "certificate" };
  const folder = tempFolder({ kubeconfig: server.kubeconfigFor(identity) });
  const remote = await connect(`${folder}/kubeconfig`);
  expect(await remote.get(Service, "kubernetes")).toBeDefined();
});

test("a token Secret is filled with a token that works, and goes with its account", async () => {
  const { cluster, settled, engine, server } = await startCluster();
  const tokenFor = (name) => ({
    metadata: { name, annotations: { "kubernetes.io/service-account.name": name } },
    type: "kubernetes.io/service-account-token",
  });
  await cluster.create(ServiceAccount, { metadata: { name: "ci" } });
  await cluster.create(Secret, tokenFor("ci"));
  await cluster.create(Secret, tokenFor("nobody"));
  await settled();
  const { items } = await cluster.list(Secret);
  expect(items.map((it) => keyOf(nameOf(it)))).toEqual(["default/ci"]);
  const { token, namespace, "ca.crt": rootCa } = items[0].data;
  expect([namespace, rootCa].map(decoded)).toEqual(["default", trustedBy(server.kubeconfig)]);
  const whoIs = () => engine.hooks.access.authenticate(decoded(token));
  expect((await whoIs()).username).toBe("system:serviceaccount:default:ci");

  await cluster.delete(ServiceAccount, "ci");
  await settled();
  expect(await cluster.get(Secret, "ci")).toBeUndefined();
  expect(await whoIs()).toBeUndefined();
});

test("aggregated roles follow the roles that they select, through one another", async () => {
  const { cluster, settled } = await startCluster();
  const rule = { apiGroups: ["example.com"], resources: ["widgets"], verbs: ["get"] };
  const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
  const adminRules = async () => (await cluster.get(ClusterRole, "admin")).rules;
  const before = await adminRules();
  expect(before.length).toBeGreaterThan(20);
  await cluster.create(ClusterRole, { metadata: { name: "widgets", labels }, rules: [rule] });
  await settled();
  expect(await adminRules()).toContainEqual(rule);
  await cluster.delete(ClusterRole, "widgets");
  await settled();
  expect(await adminRules()).toEqual(before);
});
