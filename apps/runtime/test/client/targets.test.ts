import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { slipway, tempFolder } from "../support/cli.ts";
import { refusal, startFaultyProxy } from "../support/faulty-proxy.ts";
import { startPlane } from "../support/plane.ts";

test("--context merges the KUBECONFIG list, which is ignored without it", async () => {
  const { kubeconfigFile } = await startPlane();
  const first =
    "contexts: [{name: mine, context: {cluster: slipway, user: slipway, namespace: team}}]";
  const folder = tempFolder({ first, last: "clusters: [{name: slipway, cluster: {server: ''}}]" });
  const files = [
    join(folder, "first"),
    join(folder, "absent"),
    kubeconfigFile,
    join(folder, "last"),
  ];
  const env = { KUBECONFIG: files.join(delimiter) };

  const chosen = await slipway(["get", "pods", "--context", "mine"], { env });
  expect(chosen).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/context mine.*found in team/s),
  });
  expect((await slipway(["get", "pods"], { env })).stderr).toContain("embedded control plane");
  const unknown = await slipway(["get", "pods", "--context", "other"], { env });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("mine, slipway") });
  expect((await slipway(["get", "pods", "--context", "mine", "--state", "s"], { env })).code).toBe(
    2,
  );
});

test("a command says why it is trying again", async () => {
  const faults = [refusal(502, "", "the gateway is down")];
  const proxy = await startFaultyProxy((await startPlane()).kubeconfigFile, () => faults.shift());
  const { code, stderr } = await slipway(["get", "pods", "--kubeconfig", proxy.kubeconfigFile]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("the gateway is down")]);
});
