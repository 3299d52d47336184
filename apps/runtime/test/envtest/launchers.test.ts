import { chmodSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { slipway, tempFolder } from "../support/cli.ts";
import { launch, startApiServer, startEtcd, writeLaunchers } from "./support.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";

test("calls at the same time print one folder, which links the kubectl of the path", async () => {
  const tools = tempFolder({ "my tools/kubectl": "#!/bin/sh\n", "decoy/kubectl": "" });
  chmodSync(join(tools, "my tools/kubectl"), 0o755);
  const env = { XDG_CACHE_HOME: tempFolder(), PATH: `${tools}/decoy:${tools}/my tools` };
  const runs = await Promise.all([1, 2, 3].map(() => slipway(["envtest"], { env })));
  const folder = runs[0].stdout.trimEnd();
  const again = await slipway(["envtest"], { env: { ...env, PATH: folder } });

  for (const run of [...runs, again]) {
    expect(run).toMatchObject({ code: 0, stdout: `${folder}\n`, stderr: "" });
  }
  expect(readdirSync(folder)).toEqual(["etcd", "kube-apiserver", "kubectl"]);
  expect(realpathSync(join(folder, "kubectl"))).toBe(realpathSync(join(tools, "my tools/kubectl")));
});

test("without a kubectl there are two launchers, whose help offers no insecure port", async () => {
  const assets = await writeLaunchers({ PATH: "" });
  expect(readdirSync(assets)).toEqual(["etcd", "kube-apiserver"]);
  for (const name of readdirSync(assets)) {
    const { code, stdout } = await launch(join(assets, name), ["--help"]).exited;
    expect(code).toBe(0);
    expect(stdout).toContain(name);
    expect(stdout).not.toContain("--insecure-port");
  }
});

test.each([
  [{ SLIPWAY_NODES: "three" }, 2, "SLIPWAY_NODES"],
  [{ XDG_CACHE_HOME: import.meta.filename }, 1, "Set XDG_CACHE_HOME"],
])("with %j no folder is printed", async (env, code, message) => {
  const stderr = expect.stringContaining(message);
  expect(await slipway(["envtest"], { env })).toMatchObject({ code, stdout: "", stderr });
});

test.each([
  [
    "kube-apiserver",
    ["--oidc-client-id", "a", "--v=4", "--bogus"],
    /--oidc-client-id: .*\n.*--bogus: /,
  ],
  ["kube-apiserver", ["--bind-address=0.0.0.0"], /--bind-address: 0.0.0.0 is not on loopback/],
  ["etcd", ["--listen-client-urls=http://0.0.0.0:0"], /--listen-client-urls: .* not on loopback/],
  ["etcd", ["--client-cert-auth"], /--client-cert-auth: /],
])("%s refuses %j by name", async (name, args, message) => {
  const { exited } = launch(join(await writeLaunchers(), name), args);
  expect(await exited).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("objects last as long as etcd's data, whatever becomes of the servers", async () => {
  const assets = await writeLaunchers();
  const etcd = await startEtcd(assets);
  const first = await startApiServer(assets, etcd);
  const { body: created } = await first.admin("POST", MAPS, { metadata: { name: "a" } });
  await expect(startApiServer(assets, etcd)).rejects.toThrow(etcd.data);
  await first.stop("SIGKILL");

  const second = await startApiServer(assets, etcd);
  expect((await second.admin("GET", `${MAPS}/a`)).body).toEqual(created);
  expect(await second.stop()).toMatchObject({ code: 0, stderr: "" });
  expect(await etcd.stop()).toMatchObject({ code: 0, stderr: "" });

  const onSameData = await startApiServer(assets, await startEtcd(assets, etcd.data));
  expect((await onSameData.admin("GET", `${MAPS}/a`)).code).toBe(200);
  const onNewData = await startApiServer(assets, await startEtcd(assets));
  expect((await onNewData.admin("GET", `${MAPS}/a`)).code).toBe(404);
});
