import { join } from "node:path";
import { ConfigMap, Secret } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { startControlPlane } from "../../dist/index.js";
import { tempFolder } from "../support/cli.ts";
import { connect, httpClient, startPlane } from "../support/plane.ts";

const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const WHOAMI = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

async function tokenOf(http, spec = {}) {
  await http.send("POST", ACCOUNTS, { metadata: { name: "robot" } });
  return (await http.send("POST", `${ACCOUNTS}/robot/token`, { spec })).body.status.token;
}

async function nameOf(http, token) {
  const { code, body } = await http.send(
    "POST",
    WHOAMI,
    {},
    { headers: { authorization: `Bearer ${token}` } },
  );
  return body.status?.userInfo?.username ?? code;
}

test.each(["token", "certificate"])(
  "a user with a %s has what their group is granted",
  async (credential) => {
    const { http, server } = await startPlane();
    await http.send("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
      metadata: { name: "ops" },
      roleRef: { kind: "ClusterRole", name: "view" },
      subjects: [{ kind: "Group", name: "ops" }],
    });
    const kubeconfig = server.kubeconfigFor({ user: "ann", groups: ["ops"], credential });
    const ann = await connect(join(tempFolder({ kubeconfig }), "kubeconfig"));
    expect((await ann.list(ConfigMap)).items).toEqual([]);
    await expect(ann.list(Secret)).rejects.toThrow('User "ann" cannot list resource "secrets"');
  },
);

test("a token ends with its time, its audience and its account", async () => {
  const clock = new ManualClock();
  const { http } = await startPlane({ clock });
  const [short, long] = [await tokenOf(http, { expirationSeconds: 600 }), await tokenOf(http)];
  expect(await nameOf(http, short)).toBe("system:serviceaccount:default:robot");
  expect(await nameOf(http, await tokenOf(http, { audiences: ["vault"] }))).toBe(401);
  await clock.advance(700_000);
  expect(await nameOf(http, short)).toBe(401);
  expect(await nameOf(http, long)).toBe("system:serviceaccount:default:robot");
  await http.send("DELETE", `${ACCOUNTS}/robot`);
  await tokenOf(http);
  expect(await nameOf(http, long)).toBe(401);
});

test("a token outlives a restart on a state folder", async () => {
  const state = tempFolder({});
  const first = await startControlPlane({ state });
  const token = await tokenOf(httpClient(first.kubeconfig)).finally(first.stop);
  const second = await startControlPlane({ state });
  const name = await nameOf(httpClient(second.kubeconfig), token).finally(second.stop);
  expect(name).toBe("system:serviceaccount:default:robot");
});

test("racing writes cannot pass a quota", async () => {
  const { http, cluster } = await startPlane();
  const quotas = "/api/v1/namespaces/default/resourcequotas";
  await http.send("POST", quotas, { metadata: { name: "q" }, spec: { hard: { configmaps: "5" } } });
  const creates = Array.from({ length: 40 }, () =>
    cluster.create(ConfigMap, { metadata: { generateName: "c" } }),
  );
  const results = await Promise.allSettled(creates);
  expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(5);
  expect((await http.send("GET", `${quotas}/q`)).body.status.used).toEqual({ configmaps: "5" });
});
