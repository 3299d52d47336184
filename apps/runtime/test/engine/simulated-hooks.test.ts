import { startControlPlane } from "@slipway/runtime";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { httpClient } from "../support/plane.ts";

test.each([
  [{ "helm.sh/hook": "test" }, "Never", "Succeeded"],
  [{ "argocd.argoproj.io/hook": "PreSync" }, "OnFailure", "Succeeded"],
  [{ "helm.sh/hook": "test" }, "Always", "Running"],
  [{}, "Never", "Running"],
])("a simulated Pod with %j that restarts %s is %s", async (annotations, restartPolicy, phase) => {
  const plane = await startControlPlane({ simulate: true });
  onTestFinished(plane.stop);
  const http = httpClient(plane.kubeconfig);
  const path = "/api/v1/namespaces/default/pods";
  const spec = { restartPolicy, containers: [{ name: "a", image: "a" }] };
  await http.send("POST", path, { metadata: { name: "a", annotations }, spec });
  await eventually(async () => {
    const { status } = (await http.send("GET", `${path}/a`)).body;
    expect(status).toMatchObject({ phase, containerStatuses: [{ ready: phase === "Running" }] });
  });
});
