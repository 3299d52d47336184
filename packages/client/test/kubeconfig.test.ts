import { delimiter, join } from "node:path";
import { Namespace } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { base64, kubeconfig, open, pem, setEnv, startServer, tempFolder } from "./support.ts";

const SERVER = { server: "https://127.0.0.1:1" };
const CA = { "certificate-authority-data": base64(pem("root.crt")) };
const CLUSTERS = "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n";

const withContext = (fields) => `
first: &first {cluster: c, namespace: first}
second: &second {cluster: c, namespace: second}
current-context: x
${CLUSTERS}contexts: [{name: x, context: {${fields}}}]`;

test.each([
  ["<<: *first", "first"],
  ["<<: *first, namespace: own", "own"],
  ["namespace: own, <<: *first", "first"],
  ["<<: [*first, *second]", "first"],
  ["cluster: c, namespace: a, namespace: b", "b"],
  ["cluster: c, namespace: 2026-01-01", "2026-01-01"],
  ["cluster: c, namespace: 'no'", "no"],
  ["cluster: c, namespace: ~", "default"],
])("the context {%s} has the namespace %s, as in kubectl", async (fields, namespace) => {
  expect((await open(withContext(fields))).namespace).toBe(namespace);
});

test.each(["yes", "on", "Y", "TRUE"])("insecure-skip-tls-verify: %s is true", async (word) => {
  const { cluster, requests } = await startServer();
  const config = kubeconfig({ server: cluster.server, "insecure-skip-tls-verify": "WORD" });
  await (await open(config.replace('"WORD"', ` ${word}`))).list(Namespace);
  expect(requests).toHaveLength(1);
});

test.each([
  [withContext("cluster: c, namespace: no"), /context "x" needs its namespace to be text/],
  [withContext("cluster: c, namespace: 010"), /context "x" needs its namespace to be text/],
  ["clusters: [{name: a}, {name: a}]\n", /two clusters named "a"/],
  ["users: [{name: a}, {name: a}]\n", /two users named "a"/],
  ["contexts: [{name: a}, {name: a}]\n", /two contexts named "a"/],
  ["clusters: {name: a}\n", /clusters to be a list/],
  ["kind: Pod\n", /not a kubeconfig/],
  ["users:\n- user:\n    token: hunter2: x", /kubeconfig:3: [^2]*$/],
  [kubeconfig({ ...SERVER, ...CA, "insecure-skip-tls-verify": true }), /both a certificate-auth/],
  [kubeconfig({ ...SERVER, "insecure-skip-tls-verify": "true" }), /true or false/],
  [kubeconfig({ ...SERVER, ...CA, "certificate-authority": "ca.crt" }), /both certificate-auth/],
  [kubeconfig({ ...SERVER, "certificate-authority-data": "REDACTED" }), /PEM, in base64/],
  [kubeconfig({ ...SERVER, "proxy-url": "ftp://u:hunter2@127.0.0.1" }), /proxy-url to begin[^2]*$/],
  [kubeconfig(SERVER, { token: "t", username: "u" }), /both a token and a username/],
  [kubeconfig(SERVER, { "client-certificate-data": base64(pem("ann.crt")) }), /no client-key/],
  [kubeconfig(SERVER, { "as-groups": ["ops"] }), /no user to act as/],
  [kubeconfig(SERVER, { "auth-provider": { name: "oidc" } }), /auth-provider. Use an exec plugin/],
])("a mistake in a kubeconfig is refused by name (%#)", async (config, message) => {
  const failure = { code: "INVALID_KUBECONFIG", message: expect.stringMatching(message) };
  await expect(open(config)).rejects.toMatchObject(failure);
});

test("the files of KUBECONFIG are merged, and the first to define a name wins", async () => {
  const context = (namespace) =>
    `contexts: [{name: x, context: {cluster: c, namespace: ${namespace}}}]\n`;
  const last = Buffer.from(`\ufeffcurrent-context: x\r\n${context("b")}${CLUSTERS}`, "utf16le");
  const folder = tempFolder({ first: context("a"), last });
  const files = ["first", "absent", "last"].map((name) => join(folder, name));
  setEnv({ KUBECONFIG: files.join(delimiter), KUBERNETES_SERVICE_HOST: "" });
  expect(await open(undefined)).toMatchObject({ context: "x", namespace: "a" });
  expect((await open(undefined, { namespace: "other" })).namespace).toBe("other");
});

test("a Pod's account comes before KUBECONFIG, but after a kubeconfig that is given", async () => {
  const { port, requests } = await startServer();
  const folder = tempFolder({ namespace: "ops\n", "ca.crt": pem("root.crt"), token: "pod\n" });
  setEnv({
    KUBERNETES_SERVICE_HOST: "127.0.0.1",
    KUBERNETES_SERVICE_PORT: String(port),
    KUBECONFIG: join(folder, "absent"),
  });
  const cluster = await open(undefined, { serviceAccountFolder: folder });
  await cluster.list(Namespace);
  expect([cluster.namespace, requests[0].headers.authorization]).toEqual(["ops", "Bearer pod"]);
  expect((await open(kubeconfig(SERVER), { serviceAccountFolder: folder })).context).toBe("test");
  setEnv({ KUBERNETES_SERVICE_HOST: "::1" });
  const { server } = await open(undefined, { serviceAccountFolder: folder });
  expect(server.host).toBe(`[::1]:${port}`);
});
