import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startControlPlane } from "@slipway/runtime";
import { expect, onTestFinished, test } from "vitest";
import { eventually, tempFolder } from "../support/cli.ts";
import { configMap, httpClient, WIDGET_CRD } from "../support/plane.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "a" } };

async function start(options) {
  const plane = await startControlPlane(options);
  onTestFinished(plane.stop);
  return { ...plane, http: httpClient(plane.kubeconfig) };
}

test("control planes side by side share nothing", async () => {
  const planes = await Promise.all([start({ manifests: [configMap("a")] }), start(), start()]);
  const replies = await Promise.all(planes.map(({ http }) => http.send("GET", `${PATH}/a`)));
  expect(replies.map(({ code }) => code)).toEqual([200, 404, 404]);
  expect(new Set(planes.map(({ url }) => url)).size).toBe(3);
});

test("manifests are files or objects, in any order", async () => {
  const folder = tempFolder({ "crd.json": JSON.stringify(WIDGET_CRD) });
  const { http } = await start({ manifests: [widget, folder] });
  expect((await http.send("GET", "/apis/example.com/v1/namespaces/default/widgets/a")).code).toBe(
    200,
  );
});

test("a faulty manifest rejects the start, and frees the state folder", async () => {
  const state = tempFolder();
  await expect(start({ state, manifests: [configMap("Not a name")] })).rejects.toThrow(
    /metadata.name/,
  );
  await (await start({ state, manifests: [configMap("a")] })).stop();
  expect((await (await start({ state })).http.send("GET", `${PATH}/a`)).code).toBe(200);
});

test("workloads get ready only if simulated", async () => {
  const pod = { ...configMap("a"), kind: "Pod", spec: { containers: [{ name: "a", image: "a" }] } };
  const [plain, simulated] = await Promise.all(
    [false, true].map((simulate) => start({ simulate, manifests: [pod] })),
  );
  const phase = async ({ http }) =>
    (await http.send("GET", "/api/v1/namespaces/default/pods/a")).body.status.phase;
  await eventually(async () => expect(await phase(simulated)).toBe("Running"));
  expect(await phase(plain)).toBe("Pending");
});

test("what a control plane starts with is what the write path would have stored", async () => {
  const { http } = await start();
  const collections = [
    "/api/v1/namespaces",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
  ];
  for (const path of collections) {
    const { items } = (await http.send("GET", path)).body;
    expect(items).not.toEqual([]);
    for (const item of items) {
      expect((await http.send("PUT", `${path}/${item.metadata.name}`, item)).body).toMatchObject(
        item,
      );
    }
  }
  const selected = await http.send("GET", "/api/v1/namespaces?fieldSelector=status.phase%3DActive");
  expect(selected.body.items).toHaveLength(4);
});

test("it writes nothing to disk, and after stop() lets the process exit", async () => {
  const folder = tempFolder();
  const script = `
    import { connect } from "node:net";
    import { startControlPlane } from "${new URL("../../dist/index.js", import.meta.url)}";
    const plane = await startControlPlane({ simulate: true, manifests: [${JSON.stringify(WIDGET_CRD)}] });
    connect(new URL(plane.url).port, "127.0.0.1").on("error", () => {});
    await plane.stop();
    console.log("stopped");
  `;
  const options = { cwd: folder, env: { HOME: folder, TMPDIR: join(folder) } };
  const run = promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], options);
  onTestFinished(() => void run.child.kill());
  expect([(await run).stdout, readdirSync(folder)]).toEqual(["stopped\n", []]);
});
